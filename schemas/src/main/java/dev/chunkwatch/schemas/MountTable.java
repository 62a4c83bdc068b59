package dev.chunkwatch.schemas;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The mounts that this process sees; see proc_pid_mounts(5). */
public record MountTable(List<Mount> all) {
  private static final Pattern OCTAL = Pattern.compile("\\\\([0-3][0-7]{2})");

  /** The point is kept as text, since not every locale can make a path of every name. */
  public record Mount(String name, String type) {
    public Path point() {
      return Path.of(name);
    }

    private boolean holds(String path) {
      return name.equals("/")
          || (path.startsWith(name)
              && (path.length() == name.length() || path.charAt(name.length()) == '/'));
    }
  }

  /** Empty if they cannot be listed. */
  public static MountTable read() {
    return new MountTable(
        lines().stream()
            .map(line -> line.split(" ", -1))
            .map(fields -> new Mount(unescape(fields[1]), fields[2]))
            .toList());
  }

  /** The deepest mount above a path; of several at one point, the one mounted last. */
  public Optional<Mount> holding(Path path) {
    return all.stream()
        .filter(mount -> mount.holds(path.toString()))
        .reduce((a, b) -> a.holds(b.name()) ? b : a);
  }

  private static List<String> lines() {
    try {
      return Files.readAllLines(Path.of("/proc/self/mounts"), ISO_8859_1);
    } catch (IOException e) {
      return List.of();
    }
  }

  private static String unescape(String field) {
    String bytes =
        field.indexOf('\\') < 0
            ? field
            : OCTAL
                .matcher(field)
                .replaceAll(
                    code ->
                        Matcher.quoteReplacement(
                            Character.toString(Integer.parseInt(code.group(1), 8))));
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
