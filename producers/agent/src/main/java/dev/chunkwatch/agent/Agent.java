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

/**
 * One user's agent. It holds a spool's lock and ships that spool, and also the parts of it whose
 * own agents have died.
 */
public final class Agent implements AutoCloseable {
  private final Spool spool;
  private final AgentLock lock;

  private Agent(Spool spool, AgentLock lock) {
    this.spool = spool;
    this.lock = lock;
  }

  /** Takes the spool's lock. Returns empty if another agent holds it. */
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
   * @param idleLimit how long to keep running while the spool is empty, or null for no limit
   */
  public void serve(ShippingLoop loop, @Nullable Duration idleLimit)
      throws IOException, InterruptedException {
    OrphanedPartAdopter adopter = new OrphanedPartAdopter(spool, loop);
    adopter.start();
    // Release the lock first, so that a new run need not wait for an orphaned part to be shipped.
    try (lock) {
      loop.serve(spool, lock, idleLimit);
      if (spool.isPart()) {
        SpoolCleaner.removeIfShipped(spool);
      }
    }
    adopter.finish();
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
