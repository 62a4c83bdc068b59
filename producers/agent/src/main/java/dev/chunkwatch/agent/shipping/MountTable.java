package dev.chunkwatch.agent.shipping;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.agent.liveness.ProcFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The mounts that this process sees; see proc_pid_mounts(5). */
record MountTable(List<Mount> all) {
  private static final Pattern OCTAL = Pattern.compile("\\\\([0-3][0-7]{2})");

  record Mount(Path point, String type) {}

  static MountTable read() {
    return new MountTable(
        ProcFiles.lines(Path.of("/proc/self/mounts")).stream()
            .map(line -> line.split(" ", -1))
            .map(fields -> new Mount(Path.of(unescape(fields[1])), fields[2]))
            .toList());
  }

  /** The deepest mount above a path; of several at one point, the one mounted last. */
  Optional<Mount> holding(Path path) {
    return all.stream()
        .filter(mount -> path.startsWith(mount.point()))
        .reduce((a, b) -> b.point().startsWith(a.point()) ? b : a);
  }

  private static String unescape(String field) {
    String bytes =
        OCTAL
            .matcher(field)
            .replaceAll(
                code ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(code.group(1), 8))));
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
