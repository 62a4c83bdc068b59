package dev.chunkwatch.agent;

import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.ProcessStat;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Watches one process through {@code /proc}: whether it lives, and what can be told of its end. */
final class Life {
  private static final int SIGKILL = 9;
  private static final long PAGE_BYTES = ProcFiles.pageBytes();
  private static final long OOM_COUNT_NANOS = 5_000_000_000L;

  private final Entry.@Nullable Started started;
  private final long pid;
  private boolean dead;
  private long seenDeadAt;
  private @Nullable Integer waitStatus;
  private @Nullable Long residentBytes;
  private @Nullable OomCounter oomKills;
  private long oomCountedAt;

  /** {@code started} is null for a writer that left nothing but its pid. */
  Life(int pid, Entry.@Nullable Started started, Node node) throws IOException {
    this.started = started;
    if (started == null || started.pidNamespace() == node.pidNamespace()) {
      this.pid = pid;
    } else {
      this.pid = pidHere(started);
    }
    dead = started != null && !started.bootId().equals(node.bootId());
  }

  boolean dead() {
    return dead;
  }

  long seenDeadAt() {
    return seenDeadAt;
  }

  /** How it ended, if it was seen as a zombie. */
  @Nullable Integer waitStatus() {
    return waitStatus;
  }

  void probe(long now) {
    if (dead) {
      return;
    }
    Optional<ProcessStat> stat;
    try {
      stat =
          ProcessStat.of(pid)
              .filter(s -> started == null || s.startTicks() == started.startTicks());
    } catch (IOException e) {
      // Where /proc hides other users' processes, one of them may have the pid by now.
      return;
    }
    if (stat.isEmpty() || stat.get().zombie()) {
      dead = true;
      seenDeadAt = now;
      // The kernel shows 0 to those who may not trace the process, so 0 tells nothing.
      waitStatus = stat.map(ProcessStat::waitStatus).filter(status -> status != 0).orElse(null);
      return;
    }
    // A dying process has already given its memory back.
    if (stat.get().residentPages() > 0) {
      residentBytes = stat.get().residentPages() * PAGE_BYTES;
      if (oomKills == null || now - oomCountedAt > OOM_COUNT_NANOS) {
        oomKills = OomCounter.of(pid);
        oomCountedAt = now;
      }
    }
  }

  /** The end, given a status as {@code waitpid} gives it, or null if there is none. */
  WriterEnd end(@Nullable Integer status) {
    Integer signal = status == null || (status & 0x7f) == 0 ? null : status & 0x7f;
    Integer exitStatus = status == null || signal != null ? null : status >> 8 & 0xff;
    boolean killed = status == null || Integer.valueOf(SIGKILL).equals(signal);
    return new WriterEnd(
        exitStatus, signal, residentBytes, killed && oomKills != null && oomKills.hasRisen());
  }

  /** A process in a container has another pid out here; 0, which no process has, if it is gone. */
  private static long pidHere(Entry.Started started) throws IOException {
    try (DirectoryStream<Path> processes = Files.newDirectoryStream(Path.of("/proc"), "[0-9]*")) {
      for (Path process : processes) {
        if (ProcFiles.isKnownAs(process, started.pidNamespace(), started.pid())) {
          return Long.parseLong(process.getFileName().toString());
        }
      }
    }
    return 0;
  }
}
