package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Makes sure that this node's journals reach the log before a command reads it. */
public final class SpoolShipping {
  /** Enough for the first two entries of any journal. */
  private static final int HEAD_BYTES = 48 << 10;

  private SpoolShipping() {}

  /**
   * Waits for what ended writers have left in this node's spool and its parts, starting an agent if
   * none runs.
   */
  public static boolean await(Spool spool, Instant deadline)
      throws IOException, InterruptedException {
    Map<Spool, Set<JournalName>> left = new LinkedHashMap<>();
    // One agent is enough, since it ships all parts of the spool. A site starts its own agent.
    boolean hasAgent = Environment.site().isPresent();
    for (Spool one : spool.shippable()) {
      left.put(one, one.endedJournals());
      // A job that runs with few threads has no agent yet either.
      if (!hasAgent && !one.journals().isEmpty() && Agent.of(one).isEmpty()) {
        Environment.startAgent(one);
        hasAgent = true;
      }
    }
    for (var waiting : left.entrySet()) {
      while (!Collections.disjoint(waiting.getKey().journals().keySet(), waiting.getValue())) {
        if (MonotonicClock.hasPassed(deadline)) {
          return false;
        }
        TimeUnit.MILLISECONDS.sleep(50);
      }
    }
    return true;
  }

  /** How many runs of a job have begun on this node, and have an end that is not shipped. */
  public static int openRuns(Spool spool, String job) {
    int runs = 0;
    try {
      for (Spool one : spool.shippable()) {
        for (var journal : one.journals().entrySet()) {
          runs += journal.getValue() == 0 && isRunOf(job, one, journal.getKey()) ? 1 : 0;
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return runs;
  }

  private static boolean isRunOf(String job, Spool spool, JournalName journal) throws IOException {
    List<Entry> first = new ArrayList<>();
    try (JournalReader reader = new JournalReader(spool, journal, 0, 0)) {
      reader.read((position, time, entry) -> first.add(entry), HEAD_BYTES);
    }
    return first.size() > 1
        && first.get(0) instanceof Entry.Started started
        && started.environment().lines().anyMatch(("CHUNKWATCH_JOB=" + job)::equals)
        && first.get(1) instanceof Entry.RunStarted run
        && !run.branch();
  }

  /** Whether the spool or one of its parts holds a journal that an agent is to ship. */
  public static boolean hasJournals(Spool spool) throws IOException {
    for (Spool one : spool.shippable()) {
      if (!one.journals().isEmpty()) {
        return true;
      }
    }
    return false;
  }
}
