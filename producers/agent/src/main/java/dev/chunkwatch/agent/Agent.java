package dev.chunkwatch.agent;

import dev.chunkwatch.agent.liveness.ProcFiles;
import dev.chunkwatch.agent.shipping.ShippingLoop;
import dev.chunkwatch.agent.spool.AgentLock;
import dev.chunkwatch.agent.spool.SpoolCleaner;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A user's own agent. It serves one spool, as the holder of its lock, and adopts orphans. */
public final class Agent implements AutoCloseable {
  private final Spool spool;
  private final AgentLock lock;

  private Agent(Spool spool, AgentLock lock) {
    this.spool = spool;
    this.lock = lock;
  }

  /** Becomes the spool's agent; empty if it has one. */
  public static Optional<Agent> claim(Spool spool) throws IOException {
    spool.prepare();
    return AgentLock.take(spool.agentLock()).map(lock -> new Agent(spool, lock));
  }

  /** The process that serves a spool, if there is one. */
  public static Optional<ProcessHandle> of(Spool spool) throws IOException {
    return AgentLock.holders(spool.agentLock()).stream()
        .filter(pid -> ProcFiles.hasOpen(pid, spool.agentLock()))
        .flatMap(pid -> ProcessHandle.of(pid).stream())
        .findFirst();
  }

  /**
   * Ships until it is stopped, or the spool is deleted.
   *
   * @param idleLimit how long to stay with an empty spool, or null to stay for good
   */
  public void serve(ShippingLoop rounds, @Nullable Duration idleLimit)
      throws IOException, InterruptedException {
    OrphanedPartAdopter orphans = new OrphanedPartAdopter(spool, rounds);
    orphans.start();
    // The lock goes first, so that a new run need not wait for an orphan to be shipped.
    try (lock) {
      rounds.serve(spool, lock, idleLimit);
      if (spool.isPart()) {
        SpoolCleaner.removeIfShipped(spool);
      }
    }
    orphans.finish();
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
