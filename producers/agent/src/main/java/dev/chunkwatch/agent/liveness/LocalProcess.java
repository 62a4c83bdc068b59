package dev.chunkwatch.agent.liveness;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.ProcessStat;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Watches one process through {@code /proc}. */
public final class LocalProcess extends ProcessLiveness {
  private static final long PAGE_BYTES = ProcFiles.pageBytes();
  private static final long OOM_COUNT_INTERVAL_NANOS = 5_000_000_000L;

  private final Entry.@Nullable Started started;
  private final int pid;
  private @Nullable MemoryGauge memory;
  private boolean identified;
  private @Nullable OomCounter oomKills;
  private long oomCountedAt;

  /** {@code started} is null for a writer that left nothing but its pid. */
  public LocalProcess(int pid, Entry.@Nullable Started started, String bootId, long pidNamespace)
      throws IOException {
    this.started = started;
    if (started == null || started.pidNamespace() == pidNamespace) {
      this.pid = pid;
    } else {
      this.pid = findHostPid(started);
    }
    dead = started != null && !started.bootId().equals(bootId);
  }

  @Override
  public int pid() {
    return pid;
  }

  @Override
  public void probe(long now) {
    if (dead) {
      return;
    }
    long pages = identified && memory != null ? memory.residentPages() : 0;
    if (pages == 0) {
      pages = probeFully(now);
    }
    // Keep the last reading: a dying process has already released its memory.
    if (pages > 0) {
      residentBytes = pages * PAGE_BYTES;
      if (oomKills == null || now - oomCountedAt > OOM_COUNT_INTERVAL_NANOS) {
        oomKills = oomKills == null ? OomCounter.of(pid) : oomKills.again(now);
        oomCountedAt = now;
      }
    }
  }

  @Override
  public void close() throws IOException {
    if (memory != null) {
      memory.close();
    }
  }

  /** Returns the resident pages, or 0 if the process is dead or cannot be seen. */
  private long probeFully(long now) {
    // Open it first, so that the start time below proves it to be the writer's.
    memory = memory == null ? MemoryGauge.open(pid) : memory;
    Optional<ProcessStat> stat;
    try {
      stat =
          ProcessStat.of(pid)
              .filter(s -> started == null || s.startTicks() == started.startTicks());
    } catch (IOException e) {
      // Nothing can be concluded. If /proc hides other users' processes, one of them may have the
      // pid.
      return 0;
    }
    if (stat.isPresent() && !stat.get().zombie()) {
      identified = true;
      return stat.get().residentPages();
    }
    dead = true;
    seenDeadAt = now;
    // The kernel shows 0 to those who may not trace the process, so treat 0 as unknown.
    waitStatus = stat.map(ProcessStat::waitStatus).filter(status -> status != 0).orElse(null);
    return 0;
  }

  @Override
  protected boolean hasOomKillBeenCounted() {
    return oomKills != null && oomKills.hasRisen();
  }

  /**
   * Finds the host's pid for a process in a container. Returns 0, which no process has, if it is
   * gone.
   */
  private static int findHostPid(Entry.Started started) throws IOException {
    try (DirectoryStream<Path> processes = Files.newDirectoryStream(Path.of("/proc"), "[0-9]*")) {
      for (Path process : processes) {
        if (ProcFiles.isKnownAs(process, started.pidNamespace(), started.pid())) {
          return Integer.parseInt(process.getFileName().toString());
        }
      }
    }
    return 0;
  }
}
