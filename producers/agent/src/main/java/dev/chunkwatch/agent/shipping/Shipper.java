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
import dev.chunkwatch.schemas.ShippingDelay;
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

  /** Each heartbeat's round also sends the plain writes that have gathered. */
  private static final long HEARTBEAT_NANOS = ShippingDelay.HOLD.toNanos();

  /** A heartbeat says that the agent has caught up if a round this recent had. */
  private static final long CAUGHT_UP_NANOS = HEARTBEAT_NANOS * 3 / 2;

  /** How long a run's end waits for writers that outlive its command; most are just dying too. */
  private static final long RUN_END_WAIT_NANOS = 500_000_000;

  private final JournalSource source;
  private final MemoryBudget memory = new MemoryBudget();
  private final Map<JournalName, JournalFollower> followers = new HashMap<>();
  private final Map<JournalName, Long> runsOverAt = new HashMap<>();
  private final ChildExitReports exitReports = new ChildExitReports();
  private final SpaceSampler space = new SpaceSampler();
  private final HeldSpaceSamples spaceSamples = new HeldSpaceSamples();
  private final ProcessProbes probes;
  private long collectedAt;
  private long heartbeatAt;
  private long caughtUpAt;
  private int writersReported;
  private boolean roundWasFull;
  private boolean roundEndedAWriter;

  Shipper(Spool spool, NodeIdentity node) {
    this(new SpoolSource(spool, node));
  }

  public Shipper(JournalSource source) {
    this.source = source;
    heartbeatAt = caughtUpAt = source.now() - 2 * HEARTBEAT_NANOS;
    probes = new ProcessProbes(followers.values(), source.now());
  }

  /** Whether the spool holds no journal, and the monitor has been told so. */
  boolean isIdle() {
    return followers.isEmpty() && writersReported == 0 && !source.hasWaiting(null);
  }

  /** Whether more entries are waiting, so that the next round should start at once. */
  public boolean isBehind() {
    return roundWasFull || followers.values().stream().anyMatch(JournalFollower::isBehind);
  }

  /** When the next round is due, unless there is news before. */
  long nextRoundAt() {
    boolean awaitedAnEnd = followers.isEmpty() || !runsOverAt.isEmpty() || source.hasWaiting(null);
    if (isBehind()
        || runsOverAt.containsValue(collectedAt)
        || (roundEndedAWriter && awaitedAnEnd)) {
      return collectedAt;
    } else if (hasUnsentEnds()) {
      return collectedAt + RoundTimer.PAUSE_NANOS;
    }
    return (followers.isEmpty() ? collectedAt : heartbeatAt) + HEARTBEAT_NANOS;
  }

  /** When {@link #glance} should be called at the latest. */
  long nextProbeAt() {
    return probes.nextAt();
  }

  /** Looks at these journals between rounds, and returns whether anything should be sent now. */
  boolean glance(Set<JournalName> journals) throws IOException {
    long now = source.now();
    spaceSamples.addAll(space.collect());
    boolean news = probes.sweepIfDue(now) || spaceSamples.showAChange();
    for (JournalName name : journals) {
      JournalFollower follower = followers.get(name);
      news |= follower == null || follower.glance(now);
    }
    return news;
  }

  /** Whether one of these journals is that of a run whose command has ended. */
  boolean hasEndingRun(Set<JournalName> journals) {
    return journals.stream().map(followers::get).anyMatch(f -> f != null && f.isRunEnding());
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
    spaceSamples.addAll(space.collect());
    spaceSamples.sendDue(batches);

    List<OutgoingRecord> records = new ArrayList<>();
    boolean idleChanged = followers.isEmpty() != (writersReported == 0);
    boolean heartbeatDue =
        idleChanged || (!followers.isEmpty() && now - heartbeatAt >= HEARTBEAT_NANOS);
    // A recording is sampled in every round: it holds only samples, and its rounds may be seconds
    // apart.
    if (heartbeatDue || !source.isLive()) {
      followers.values().forEach(follower -> follower.sampleCall(now, batches));
    }
    if (heartbeatDue) {
      sampleSpace(now);
      // Judge by earlier rounds, since Kafka has acknowledged only those.
      boolean caughtUp = followers.isEmpty() || now - caughtUpAt < CAUGHT_UP_NANOS;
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
    roundEndedAWriter = followers.values().removeIf(JournalFollower::hasEnded);
    if (roundEndedAWriter) {
      spaceSamples.retainRuns(followers.keySet().stream().map(JournalName::run).collect(toSet()));
    }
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
    if (source.isLive()) {
      probes.sweepIfDue(now);
    } else {
      probes.sweep(now);
    }
    for (JournalFollower follower : followers.values()) {
      follower.read(now);
    }
    // So that a child's death is sent before its parent's reaction to it.
    if (probes.sweepIfTold(now)) {
      for (JournalFollower follower : followers.values()) {
        if (follower.isDead()) {
          follower.read(now);
        }
      }
    }
  }

  /**
   * Translates entries oldest first, up to the time to which every journal has been read. Before
   * the first urgent entry, each journal's plain ones are taken together.
   */
  private void merge(long now, EventBatcher batches) {
    long horizon =
        followers.values().stream().mapToLong(JournalFollower::horizon).min().orElse(now);
    long firstUrgent =
        followers.values().stream().mapToLong(JournalFollower::nextUrgentTime).min().orElse(now);
    long plainUntil = Math.min(horizon, firstUrgent - 1);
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
      long turnEnds = queue.isEmpty() ? horizon : queue.element().nextTime();
      first.translateUntil(Math.max(plainUntil, turnEnds), batches);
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
