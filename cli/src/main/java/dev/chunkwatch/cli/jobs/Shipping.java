package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Sees that this node's journals reach the log before a command reads it. */
public final class Shipping {
  private Shipping() {}

  /**
   * Waits for what ended writers have left in this node's spool, starting an agent if none runs.
   */
  public static boolean await(Spool spool, Instant deadline)
      throws IOException, InterruptedException {
    Set<JournalName> left = new HashSet<>();
    for (JournalName journal : spool.journals().keySet()) {
      if (ProcessStat.of(journal.pid()).filter(stat -> !stat.zombie()).isEmpty()) {
        left.add(journal);
      }
    }
    if (!left.isEmpty() && Agent.of(spool).isEmpty()) {
      Environment.startDetached(spool.agentLog(), "agent", "--on-demand");
    }
    for (; !left.isEmpty(); left.retainAll(spool.journals().keySet())) {
      if (Instant.now().isAfter(deadline)) {
        return false;
      }
      TimeUnit.MILLISECONDS.sleep(50);
    }
    return true;
  }
}
