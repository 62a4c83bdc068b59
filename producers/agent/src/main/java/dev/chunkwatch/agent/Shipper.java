package dev.chunkwatch.agent;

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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does the agent's work in rounds: {@link #collect} gathers records, the caller has Kafka take them
 * however long that needs, and {@link #acknowledge} frees their room in the spool.
 *
 * <p>Journals are merged by the host's monotonic clock, so what one process did to a file before
 * another renamed it comes first in the log, also when both are read from a backlog.
 */
final class Shipper implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Shipper.class);

  /** To see that it is over and that its writers are dead, and hand out their ends and its own. */
  static final int ROUNDS_TO_END_A_RUN = 4;

  private static final long PROBE_NANOS = 100_000_000;
  private static final long PROBE_NANOS_A_JOURNAL = 4_000_000;
  private static final long SECOND = 1_000_000_000;

  /** How long a run's end waits for writers that outlive its command; most are just dying too. */
  private static final long STRAGGLER_NANOS = 500_000_000;

  private final Source source;
  private final Memory memory = new Memory();
  private final Map<JournalName, Follower> followers = new HashMap<>();
  private final Map<JournalName, Long> runsOverAt = new HashMap<>();
  private final Reapings reapings = new Reapings();
  private final SpaceSampler space = new SpaceSampler();
  private long collectedAt;
  private long probedAt;
  private long allProbedAt;
  private long beatAt;
  private long caughtUpAt;
  private int writersReported;
  private boolean roundWasFull;

  Shipper(Spool spool, Node node) {
    this(new Intake(spool, node));
  }

  Shipper(Source source) {
    this.source = source;
    probedAt = allProbedAt = beatAt = caughtUpAt = source.now() - 2 * SECOND;
  }

  /** Whether the spool holds no journal, and the monitor has been told so. */
  boolean isIdle() {
    return followers.isEmpty() && writersReported == 0 && !source.hasWaiting(null);
  }

  /** Whether the next round would find more at once. */
  boolean isBehind() {
    return roundWasFull || followers.values().stream().anyMatch(Follower::isBehind);
  }

  /** Whether a run is over, and has yet to get the round in which its end may follow. */
  boolean hasJustSeenRunEnd() {
    return runsOverAt.containsValue(collectedAt);
  }

  /** Whether a writer or a run has ended, and that is not shipped yet. */
  boolean owesEnds() {
    return followers.values().stream().anyMatch(f -> f.isDead() || f.isRunOver());
  }

  /** The writers whose end is not shipped yet. */
  Collection<Follower> followers() {
    return Collections.unmodifiableCollection(followers.values());
  }

  List<Outgoing> collect() throws IOException {
    return collect(Memory.ROUND);
  }

  List<Outgoing> collect(long maxWeight) throws IOException {
    long now = source.now();
    collectedAt = now;
    read(now);
    Batches batches = new Batches(maxWeight);
    merge(now, batches);
    roundWasFull = batches.isFull();
    endRuns(now, batches);
    space.collect().forEach(s -> s.follower().tellJob(s.time(), s.space(), batches));

    List<Outgoing> records = new ArrayList<>();
    boolean woke = followers.isEmpty() != (writersReported == 0);
    boolean beats = woke || (!followers.isEmpty() && now - beatAt >= SECOND);
    // A record's next round may be seconds away, and what it has is a sample already.
    if (beats || !source.isLive()) {
      followers.values().forEach(follower -> follower.sampleCall(now, batches));
    }
    if (beats) {
      sample(now);
      // The round before this one counts, because Kafka has acknowledged that.
      boolean caughtUp = followers.isEmpty() || now - caughtUpAt < SECOND;
      writersReported = followers.size();
      beatAt = now;
      Node node = source.node();
      Heartbeat beat = new Heartbeat(node.host(), node.user(), caughtUp, writersReported, null);
      records.add(new Outgoing(Key.node(node.id()), beat));
    }
    if (!isBehind()
        && !source.hasWaiting(null)
        && followers.values().stream().noneMatch(f -> f.isDead() && !f.hasEnded())) {
      caughtUpAt = now;
    }
    records.addAll(batches.records());
    return records;
  }

  void acknowledge() {
    long now = source.now();
    for (Follower follower : followers.values()) {
      try {
        follower.acknowledge(now);
      } catch (IOException e) {
        LOG.warn("cannot note the progress of journal {}: {}", follower.name(), e.toString());
      }
    }
    followers.values().removeIf(Follower::hasEnded);
    runsOverAt.keySet().retainAll(followers.keySet());
  }

  /** Has runs that are over wait no more: not for stragglers, nor to hear how writers ended. */
  void hurryRunEnds() {
    for (Follower run : followers.values()) {
      if (run.isRunOver()) {
        runsOverAt.put(run.name(), collectedAt - STRAGGLER_NANOS);
        members(run).stream().filter(Follower::isDead).forEach(Follower::expectNoReaping);
      }
    }
  }

  @Override
  public void close() throws IOException {
    for (Follower follower : followers.values()) {
      follower.close();
    }
  }

  private void read(long now) throws IOException {
    long busy = followers.values().stream().filter(follower -> !follower.isDrained()).count();
    memory.shareAmong(followers.size(), (int) busy);
    for (Source.Feed feed : source.admit(followers, memory)) {
      followers.put(feed.name(), new Follower(source, feed, reapings, memory));
    }
    long betweenFullProbes = Math.min(SECOND, followers.size() * PROBE_NANOS_A_JOURNAL);
    boolean probe = now - probedAt >= PROBE_NANOS || !runsOverAt.isEmpty();
    boolean probeAll = probe && (now - allProbedAt >= betweenFullProbes || !runsOverAt.isEmpty());
    probedAt = probe ? now : probedAt;
    allProbedAt = probeAll ? now : allProbedAt;
    for (Follower follower : followers.values()) {
      boolean news = follower.read(now, probeAll);
      // A writer that has just written is hardly dead, and a run's journal tells of its end.
      if (probe && !probeAll && !news && !follower.isRun()) {
        follower.readIfDead(now);
      }
    }
    // What a parent does about its child's death must not overtake the news of that.
    for (Follower follower : followers.values()) {
      if (!follower.isDead() && follower.reaping().isPresent()) {
        follower.readIfDead(now);
      }
    }
  }

  /** Hands out entries oldest first, as far as every journal has been read. */
  private void merge(long now, Batches batches) {
    long horizon = followers.values().stream().mapToLong(Follower::horizon).min().orElse(now);
    Map<String, Writer> runs = runs();
    PriorityQueue<Follower> queue =
        new PriorityQueue<>((one, other) -> Long.compare(one.nextTime(), other.nextTime()));
    for (Follower follower : followers.values()) {
      if (follower.nextTime() <= horizon) {
        queue.add(follower);
      } else {
        follower.observe(now, runs.get(follower.name().run()), batches);
      }
    }
    while (!queue.isEmpty()) {
      Follower first = queue.remove();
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
    for (Follower follower : followers.values()) {
      Writer writer = follower.writer();
      if (writer != null && (follower.isRun() || !runs.containsKey(writer.getRun()))) {
        runs.put(writer.getRun(), writer);
      }
    }
    runs.remove(JournalName.NO_RUN);
    return runs;
  }

  /** A run ends in a later round than all else it caused, so that its end is a promise. */
  private void endRuns(long now, Batches batches) {
    for (Follower run : followers.values()) {
      if (run.isRunOver() && !source.hasWaiting(run.name().run())) {
        Long overAt = runsOverAt.putIfAbsent(run.name(), now);
        boolean patient = overAt == null || now - overAt < STRAGGLER_NANOS;
        if (overAt != null && members(run).stream().noneMatch(f -> patient || f.isDead())) {
          run.endRun(now, batches);
        }
      }
    }
  }

  private List<Follower> members(Follower run) {
    return followers.values().stream()
        .filter(f -> !f.isRun() && f.name().run().equals(run.name().run()))
        .toList();
  }

  private void sample(long now) {
    Map<Key, Follower> written = new HashMap<>();
    for (Follower follower : followers.values()) {
      if (!follower.hasEnded()) {
        follower.takeWritten().forEach(key -> written.put(key, follower));
      }
    }
    written.keySet().removeIf(key -> !source.canMeasure(key));
    space.start(written, now);
    if (!isBehind()) {
      reapings.forgetOld(now);
    }
  }
}
