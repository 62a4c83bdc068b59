package dev.chunkwatch.agent.liveness;

import java.nio.file.Path;
import java.util.List;

/** A control group's count of out-of-memory kills, as it was at one moment. */
record OomCounter(List<Path> files, long count) {
  private static final String ROOT = "/sys/fs/cgroup";

  /**
   * Reads the count. cgroup v2 keeps it in {@code memory.events}, and v1 in {@code
   * memory.oom_control}.
   */
  static OomCounter of(long pid) {
    List<Path> files =
        ProcFiles.lines(Path.of("/proc/" + pid + "/cgroup")).stream()
            .map(line -> line.split(":", 3))
            .filter(parts -> parts.length == 3 && (parts[1].isEmpty() || parts[1].equals("memory")))
            .map(
                parts ->
                    parts[1].isEmpty()
                        ? Path.of(ROOT, parts[2], "memory.events")
                        : Path.of(ROOT, "memory", parts[2], "memory.oom_control"))
            .toList();
    return new OomCounter(files, read(files));
  }

  /** The count as it is now. */
  OomCounter again() {
    return new OomCounter(files, read(files));
  }

  boolean hasRisen() {
    return read(files) > count;
  }

  private static long read(List<Path> files) {
    return files.stream()
        .flatMap(file -> ProcFiles.field(file, "oom_kill ").stream())
        .mapToLong(Long::parseLong)
        .sum();
  }
}
