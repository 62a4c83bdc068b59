package dev.chunkwatch.agent.shipping;

import static java.util.stream.Collectors.toSet;

import dev.chunkwatch.agent.liveness.ChildExitReports;
import dev.chunkwatch.agent.spool.JournalSource;
import dev.chunkwatch.agent.spool.SpoolSource;
import dev.chunkwatch.agent.translate.EventBatcher;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.Key;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does the agent's work in rounds: {@link #collect} gathers records, the caller sends them to Kafka
 * however long that takes, and {@link #acknowledge} frees their space in the spool.
 *
 * <p>Journals are merged by the host's monotonic clock, so what one process did to a file before
 * another renamed it comes first in the log, also when both are read from a backlog.
 */
public final class Shipper implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Shipper.class);

  /**
   * Rounds needed to notice a run's end and its writers' deaths, and to send their ends and then
   * its own.
   */
  public static final int ROUNDS_TO_END_A_RUN = 4;

  private static final long PROBE_INTERVAL_NANOS = 100_000_000;
  private static final long PROBE_NANOS_PER_JOURNAL = 4_000_000;
  private static final long SECOND = 1_000_000_000;

  /** How long a run's end waits for writers that outlive its command; most are just dying too. */
  private static final long RUN_END_WAIT_NANOS = 500_000_000;

  private final JournalSource source;
  private final MemoryBudget memory = new MemoryBudget();
  private final Map<JournalName, JournalFollower> followers = new HashMap<>();
  private final Map<JournalName, Long> runsOverAt = new HashMap<>();
  private final ChildExitReports exitReports = new ChildExitReports();
  private final SpaceSampler space = new SpaceSampler();
  private long collectedAt;
  private long probedAt;
  private long allProbedAt;
  private long heartbeatAt;
  private long caughtUpAt;
  private int writersReported;
  private boolean roundWasFull;

  Shipper(Spool spool, NodeIdentity node) {
    this(new SpoolSource(spool, node));
  }

  public Shipper(JournalSource source) {
    this.source = source;
    probedAt = allProbedAt = heartbeatAt = caughtUpAt = source.now() - 2 * SECOND;
  }

  /** Whether the spool holds no journal, and the monitor has been told so. */
  boolean isIdle() {
    return followers.isEmpty() && writersReported == 0 && !source.hasWaiting(null);
  }

  /** Whether more entries are waiting, so that the next round should start at once. */
  public boolean isBehind() {
    return roundWasFull || followers.values().stream().anyMatch(JournalFollower::isBehind);
  }

  /**
   * Whether this round found a run to be over. Its end can be sent in the next round at the
   * earliest.
   */
  boolean hasJustSeenRunEnd() {
    return runsOverAt.containsValue(collectedAt);
  }

  /** Whether a writer or a run has ended, and that is not shipped yet. */
  boolean hasUnsentEnds() {
    return followers.values().stream().anyMatch(f -> f.isDead() || f.isRunOver());
  }

  /** The writers whose end is not shipped yet. */
  public Collection<JournalFollower> followers() {
    return Collections.unmodifiableCollection(followers.values());
  }

  public List<OutgoingRecord> collect() throws IOException {
    return collect(MemoryBudget.MAX_ROUND_BYTES);
  }

  List<OutgoingRecord> collect(long maxBytes) throws IOException {
    long now = source.now();
    collectedAt = now;
    read(now);
    EventBatcher batches = new EventBatcher(maxBytes);
    merge(now, batches);
    roundWasFull = batches.isFull();
    endRuns(now, batches);
    space.collect().forEach(s -> s.follower().addJobEvent(s.time(), s.space(), batches));

    List<OutgoingRecord> records = new ArrayList<>();
    boolean idleChanged = followers.isEmpty() != (writersReported == 0);
    boolean heartbeatDue = idleChanged || (!followers.isEmpty() && now - heartbeatAt >= SECOND);
    // A recording is sampled in every round: it holds only samples, and its rounds may be seconds
    // apart.
    if (heartbeatDue || !source.isLive()) {
      followers.values().forEach(follower -> follower.sampleCall(now, batches));
    }
    if (heartbeatDue) {
      sampleSpace(now);
      // Judge by earlier rounds, since Kafka has acknowledged only those.
      boolean caughtUp = followers.isEmpty() || now - caughtUpAt < SECOND;
      writersReported = followers.size();
      heartbeatAt = now;
      NodeIdentity node = source.node();
      Heartbeat heartbeat =
          new Heartbeat(node.host(), node.user(), caughtUp, writersReported, null);
      records.add(new OutgoingRecord(Key.node(node.id()), heartbeat));
    }
    if (!isBehind()
        && !source.hasWaiting(null)
        && followers.values().stream().noneMatch(f -> f.isDead() && !f.hasEnded())) {
      caughtUpAt = now;
    }
    records.addAll(batches.records());
    return records;
  }

  public void acknowledge() {
    long now = source.now();
    for (JournalFollower follower : followers.values()) {
      try {
        follower.acknowledge(now);
      } catch (IOException e) {
        LOG.warn("cannot note the progress of journal {}: {}", follower.name(), e.toString());
      }
    }
    followers.values().removeIf(JournalFollower::hasEnded);
    runsOverAt.keySet().retainAll(followers.keySet());
  }

  /**
   * Lets runs that are over end without waiting for their remaining writers or for exit reports.
   */
  public void skipRunEndWaits() {
    for (JournalFollower run : followers.values()) {
      if (run.isRunOver()) {
        runsOverAt.put(run.name(), collectedAt - RUN_END_WAIT_NANOS);
        members(run).stream()
            .filter(JournalFollower::isDead)
            .forEach(JournalFollower::skipExitReportWait);
      }
    }
  }

  @Override
  public void close() throws IOException {
    for (JournalFollower follower : followers.values()) {
      follower.close();
    }
  }

  private void read(long now) throws IOException {
    long busy = followers.values().stream().filter(follower -> !follower.isDrained()).count();
    memory.shareAmong(followers.size(), (int) busy);
    Set<JournalName> endedRuns =
        followers.values().stream()
            .filter(JournalFollower::isRunOver)
            .map(JournalFollower::name)
            .collect(toSet());
    for (JournalSource.SourceJournal journal :
        source.admit(followers.keySet(), endedRuns, memory)) {
      followers.put(journal.name(), new JournalFollower(source, journal, exitReports, memory));
    }
    long fullProbeInterval = Math.min(SECOND, followers.size() * PROBE_NANOS_PER_JOURNAL);
    boolean probe = now - probedAt >= PROBE_INTERVAL_NANOS || !runsOverAt.isEmpty();
    boolean probeAll = probe && (now - allProbedAt >= fullProbeInterval || !runsOverAt.isEmpty());
    probedAt = probe ? now : probedAt;
    allProbedAt = probeAll ? now : allProbedAt;
    for (JournalFollower follower : followers.values()) {
      boolean grew = follower.read(now, probeAll);
      // Skip a writer that has just written, and a run, whose journal reports its end.
      if (probe && !probeAll && !grew && !follower.isRun()) {
        follower.readIfDead(now);
      }
    }
    // Probe children that were reported dead, so that each death is sent before the parent's
    // reaction to it.
    for (JournalFollower follower : followers.values()) {
      if (!follower.isDead() && follower.exitReport().isPresent()) {
        follower.readIfDead(now);
      }
    }
  }

  /** Translates entries oldest first, up to the time to which every journal has been read. */
  private void merge(long now, EventBatcher batches) {
    long horizon =
        followers.values().stream().mapToLong(JournalFollower::horizon).min().orElse(now);
    Map<String, Writer> runs = runs();
    PriorityQueue<JournalFollower> queue =
        new PriorityQueue<>((one, other) -> Long.compare(one.nextTime(), other.nextTime()));
    for (JournalFollower follower : followers.values()) {
      if (follower.nextTime() <= horizon) {
        queue.add(follower);
      } else {
        follower.observe(now, runs.get(follower.name().run()), batches);
      }
    }
    while (!queue.isEmpty()) {
      JournalFollower first = queue.remove();
      first.translateUntil(queue.isEmpty() ? horizon : queue.element().nextTime(), batches);
      if (first.nextTime() <= horizon && !batches.isFull()) {
        queue.add(first);
      } else {
        first.observe(now, runs.get(first.name().run()), batches);
      }
    }
  }

  private Map<String, Writer> runs() {
    Map<String, Writer> runs = new HashMap<>();
    for (JournalFollower follower : followers.values()) {
      Writer writer = follower.writer();
      if (writer != null && (follower.isRun() || !runs.containsKey(writer.getRun()))) {
        runs.put(writer.getRun(), writer);
      }
    }
    runs.remove(JournalName.NO_RUN);
    return runs;
  }

  /** Sends {@code RunEnd} only after Kafka has acknowledged the run's other events. */
  private void endRuns(long now, EventBatcher batches) {
    for (JournalFollower run : followers.values()) {
      if (run.isRunOver() && !source.hasWaiting(run.name().run())) {
        Long overAt = runsOverAt.putIfAbsent(run.name(), now);
        boolean stillWaiting = overAt == null || now - overAt < RUN_END_WAIT_NANOS;
        if (overAt != null && members(run).stream().noneMatch(f -> stillWaiting || f.isDead())) {
          run.endRun(now, batches);
        }
      }
    }
  }

  private List<JournalFollower> members(JournalFollower run) {
    return followers.values().stream()
        .filter(f -> !f.isRun() && f.name().run().equals(run.name().run()))
        .toList();
  }

  private void sampleSpace(long now) {
    Map<Key, JournalFollower> written = new HashMap<>();
    for (JournalFollower follower : followers.values()) {
      if (!follower.hasEnded()) {
        follower.takeWrittenTargets().forEach(key -> written.put(key, follower));
      }
    }
    written.keySet().removeIf(key -> !source.canMeasure(key));
    space.start(written, now);
    if (!isBehind()) {
      exitReports.forgetOld(now);
    }
  }
}
