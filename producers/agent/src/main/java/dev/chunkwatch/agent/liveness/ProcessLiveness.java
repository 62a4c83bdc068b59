package dev.chunkwatch.agent.liveness;

import dev.chunkwatch.avro.WriterEnd;
import org.jspecify.annotations.Nullable;

/** Whether a process lives, and what can be told of its end. */
public abstract class ProcessLiveness {
  private static final int SIGKILL = 9;

  public boolean dead;
  public long seenDeadAt;

  /** How it ended, if it was seen as a zombie. */
  public @Nullable Integer waitStatus;

  public @Nullable Long residentBytes;

  /** Looks again. */
  public abstract void probe(long now);

  /** As the host counts it; 0 if a container's process was gone before it could be found. */
  public abstract int pid();

  /** Whether its control group has counted an out-of-memory kill since it was last seen alive. */
  protected abstract boolean hasOomKillBeenCounted();

  /** The end, given a status as {@code waitpid} gives it, or null if there is none. */
  public final WriterEnd end(@Nullable Integer status) {
    Integer signal = status == null || (status & 0x7f) == 0 ? null : status & 0x7f;
    Integer exitStatus = status == null || signal != null ? null : status >> 8 & 0xff;
    boolean killed = status == null || Integer.valueOf(SIGKILL).equals(signal);
    return new WriterEnd(exitStatus, signal, residentBytes, killed && hasOomKillBeenCounted());
  }
}
