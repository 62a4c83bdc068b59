package dev.chunkwatch.agent.liveness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Reads the kernel's text files, any of which may vanish with its process. */
public final class ProcFiles {
  private ProcFiles() {}

  /** Returns no lines if the file cannot be read. */
  public static List<String> lines(Path file) {
    try {
      return Files.readAllLines(file, ISO_8859_1);
    } catch (IOException e) {
      return List.of();
    }
  }

  /** The rest of the first line that starts with {@code name}. */
  public static Optional<String> field(Path file, String name) {
    return lines(file).stream()
        .filter(line -> line.startsWith(name))
        .map(line -> line.substring(name.length()).strip())
        .findFirst();
  }

  public static boolean hasOpen(long pid, Path file) {
    File[] descriptors = new File("/proc/" + pid + "/fd").listFiles();
    return descriptors != null
        && Arrays.stream(descriptors).anyMatch(fd -> isSame(fd.toPath(), file));
  }

  private static boolean isSame(Path one, Path other) {
    try {
      return Files.isSameFile(one, other);
    } catch (IOException e) {
      return false;
    }
  }

  static long pageBytes() {
    return field(Path.of("/proc/self/smaps"), "KernelPageSize:")
        .map(size -> Long.parseLong(size.replace(" kB", "")) * 1024)
        .orElse(4096L);
  }

  /** Whether a process lives in that pid namespace, and has that pid there. */
  static boolean isKnownAs(Path process, long namespace, int pid) {
    try {
      return Files.getAttribute(process.resolve("ns/pid"), "unix:ino").equals(namespace)
          && field(process.resolve("status"), "NSpid:").orElse("").endsWith("\t" + pid);
    } catch (IOException e) {
      return false;
    }
  }
}
