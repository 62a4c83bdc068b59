package dev.chunkwatch.agent.liveness;

import dev.chunkwatch.avro.WriterEnd;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Whether a writer's process is alive, and what is known of how it ended. */
public abstract class ProcessLiveness {
  private static final int SIGKILL = 9;

  public boolean dead;
  public long seenDeadAt;

  /** How it ended, if it was seen as a zombie. */
  public @Nullable Integer waitStatus;

  public @Nullable Long residentBytes;

  /** Checks the process again, and updates the fields. */
  public abstract void probe(long now);

  /** Frees what probing holds. */
  public void close() throws IOException {}

  /** The pid on the host, or 0 if a container's process was gone before it could be found. */
  public abstract int pid();

  /** Whether its control group has counted an out-of-memory kill since it was last seen alive. */
  protected abstract boolean hasOomKillBeenCounted();

  /** Builds the end event from a {@code waitpid} status, which is null if it is not known. */
  public final WriterEnd end(@Nullable Integer status) {
    Integer signal = status == null || (status & 0x7f) == 0 ? null : status & 0x7f;
    Integer exitStatus = status == null || signal != null ? null : status >> 8 & 0xff;
    boolean killed = status == null || Integer.valueOf(SIGKILL).equals(signal);
    return new WriterEnd(exitStatus, signal, residentBytes, killed && hasOomKillBeenCounted());
  }
}
