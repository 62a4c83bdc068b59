package dev.chunkwatch.cli.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/**
 * The folders and programs that are left out of capture. {@code run/site_exclusions.c} reads them.
 */
public final class CaptureExclusions {
  static final Setting<List<String>> FOLDERS =
      new Setting<>(
          "capture.exclude-folders",
          "",
          text ->
              parse(
                  text,
                  entry -> entry.startsWith("/") && Path.of(entry).normalize().getNameCount() > 0,
                  "an absolute folder below the root, such as /secure or /home/*/private"));
  static final Setting<List<String>> PROGRAMS =
      new Setting<>(
          "capture.exclude-programs",
          "",
          text ->
              parse(
                  text,
                  entry -> !entry.contains("/"),
                  "a program's name without a folder, such as rsync"));

  /** Leaves room for longer real paths within the capture library's 4,096 bytes. */
  private static final int MAX_LIST_BYTES = 3000;

  private CaptureExclusions() {}

  /** Writes them, with links resolved, where every job under a site's agent reads them. */
  public static void publish(Settings settings, Path site) throws IOException {
    List<String> folders =
        settings.get(FOLDERS).stream().map(folder -> resolve(Path.of(folder)).toString()).toList();
    String text =
        "%s=\"%s\"\n%s=\"%s\"\n"
            .formatted(
                FOLDERS.key(),
                String.join(",", folders),
                PROGRAMS.key(),
                String.join(",", settings.get(PROGRAMS)));
    Path draft = Files.writeString(site.resolve("exclusions.new"), text);
    Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-r--r--"));
    Files.move(draft, site.resolve("exclusions"), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Resolves links as far as the path exists. */
  private static Path resolve(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException e) {
      Path parent = path.getParent();
      return parent == null ? path : resolve(parent).resolve(path.getFileName()).normalize();
    }
  }

  private static List<String> parse(String text, Predicate<String> isValid, String wanted) {
    if (text.getBytes(UTF_8).length > MAX_LIST_BYTES) {
      throw new IllegalArgumentException(
          "the list is longer than " + MAX_LIST_BYTES + " bytes; shorten it with *");
    }
    List<String> entries =
        Arrays.stream(text.split("[,:]")).map(String::strip).filter(it -> !it.isEmpty()).toList();
    for (String entry : entries) {
      if (!isValid.test(entry) || entry.chars().anyMatch(it -> it == '"' || it < ' ')) {
        throw new IllegalArgumentException("'" + entry + "' is not " + wanted);
      }
    }
    return entries;
  }
}
