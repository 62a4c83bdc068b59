package dev.chunkwatch.agent.liveness;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A control group's count of out-of-memory kills, as it was at one moment. */
record OomCounter(List<Path> files, long count) {
  private static final String ROOT = "/sys/fs/cgroup";
  private static final long SHARED_NANOS = 500_000_000;
  private static volatile Readings recent =
      new Readings(System.nanoTime(), new ConcurrentHashMap<>());

  private record Readings(long since, Map<List<Path>, Long> counts) {}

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

  /** The count as it is now, or as it has just been read for another process of the group. */
  OomCounter again(long now) {
    Readings readings = recent;
    if (now - readings.since() > SHARED_NANOS) {
      readings = new Readings(now, new ConcurrentHashMap<>());
      recent = readings;
    }
    long shared = readings.counts().computeIfAbsent(files, OomCounter::read);
    return new OomCounter(files, Math.max(count, shared));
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
