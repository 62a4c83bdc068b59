package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DatasetResize;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.OpenCount;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.WriteAttribution;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShippingDelay;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A host with clocks of its own, and its agent, which holds plain writes, and whose rounds are
 * delayed, lost and repeated.
 */
final class SimulatedNode {
  private static final int ROUND = 100;
  private static final long HOLD = ShippingDelay.HOLD.toMillis();
  private static final int MAX_SKEW = 7_200_000;

  /** A record that takes longer is given up and sent anew; it may still land, as a repeat. */
  private static final int LONGEST_FLIGHT = 1000;

  private static final int LONGEST_REPEAT = 6000;
  private static final int MAX_FAILURES = 2;

  /** The events of the journal's plain entries, which wait for the next heartbeat. */
  private static final Set<Class<?>> PLAIN =
      Set.of(
          RangeWrite.class,
          DataWrite.class,
          ChunkOpen.class,
          ChunkWrite.class,
          Flush.class,
          OpenCount.class,
          DatasetResize.class,
          WriteAttribution.class);

  final String host;

  /** What turns its monotonic clock into its own, wrong time of day. */
  final long clockOffset;

  /** Whether its agent has more to send than it ever can. */
  boolean overloaded;

  private final Simulation world;
  private final Random random;
  private final long bootedAt;
  private final List<Note> journals = new ArrayList<>();
  private List<Note> lastRound = List.of();
  private int writers;
  private int writersReported;
  private int failures;
  private long beatAt = -1000;
  private long cutUntil;
  private boolean awake;
  private boolean behind;

  /** An event in a journal, or an observation; {@code writers} is how it changes their number. */
  record Note(Key key, Writer writer, long previous, Event event, int writers) {}

  private record Outgoing(Key key, Object body) {}

  SimulatedNode(Simulation world, String host) {
    this.world = world;
    this.host = host;
    random = world.random;
    bootedAt = -random.nextLong(1, 1L << 32);
    long skew = random.nextInt(-MAX_SKEW, MAX_SKEW);
    clockOffset = SimulatedTime.instant(bootedAt + skew).toEpochMilli() * 1_000_000;
  }

  long nanos(long time) {
    return (time - bootedAt) * 1_000_000;
  }

  void cutOff(long from, long until) {
    world.timeline.at(from, () -> cutUntil = until);
  }

  void journal(Note note) {
    journals.add(note);
    writers += Math.max(0, note.writers());
    if (!awake) {
      awake = true;
      world.timeline.after(random.nextInt(ROUND), this::round);
    }
  }

  private void round() {
    long now = world.timeline.now();
    if (reachableAt() > now) {
      behind = true;
      world.timeline.at(reachableAt() + random.nextInt(Outages.RECONNECTION), this::round);
      return;
    }
    boolean beats = now - beatAt >= HOLD || (writers == 0) != (writersReported == 0);
    boolean holds = !beats && journals.stream().allMatch(SimulatedNode::isPlain);
    List<Note> notes = holds && failures == 0 ? List.of() : due();
    List<Outgoing> records = new ArrayList<>();
    int reported = writersReported;
    if (beats) {
      beatAt = now;
      reported = writers;
      boolean caughtUp = writers == 0 || !(behind || overloaded);
      records.add(
          new Outgoing(Key.node(host), new Heartbeat(host, "ada", caughtUp, writers, null)));
    }
    // An agent that has restarted begins again where it last saved its progress.
    List<Note> repeated = !notes.isEmpty() && chance(3) ? lastRound : List.of();
    records.addAll(cut(Stream.concat(repeated.stream(), notes.stream()).toList()));
    int told = reported;
    if (records.isEmpty()) {
      world.timeline.after(ROUND, this::round);
    } else {
      int flight = random.nextInt(chance(3) ? LONGEST_FLIGHT : 40);
      world.timeline.after(flight, () -> land(records, notes, told));
    }
  }

  private void land(List<Outgoing> records, List<Note> notes, int reported) {
    if (reachableAt() > world.timeline.now()) {
      round();
      return;
    } else if (failures < MAX_FAILURES && chance(5)) {
      failures++;
      // Kafka keeps a producer's order, so a failed round delivers only its first records.
      append(records.subList(0, random.nextInt(records.size() + 1)));
      world.timeline.after(random.nextInt(LONGEST_FLIGHT), this::round);
      return;
    }
    append(swapped(records));
    if (chance(5)) {
      world.timeline.after(random.nextInt(LONGEST_REPEAT), () -> append(records));
    }
    Set<Note> sent = Collections.newSetFromMap(new IdentityHashMap<>());
    sent.addAll(notes);
    journals.removeIf(sent::contains);
    writers += notes.stream().mapToInt(note -> Math.min(0, note.writers())).sum();
    lastRound = notes.isEmpty() ? lastRound : notes;
    writersReported = reported;
    failures = 0;
    behind = false;
    awake = writers > 0 || writersReported > 0 || !journals.isEmpty();
    if (awake) {
      world.timeline.after(ROUND, this::round);
    }
  }

  private static boolean isPlain(Note note) {
    return PLAIN.contains(note.event().getBody().getClass());
  }

  /** A RunEnd is sent only in a round after the run's other events. */
  private List<Note> due() {
    Set<String> busy = new HashSet<>();
    List<Note> due = new ArrayList<>();
    for (Note note : journals) {
      boolean first = busy.add(note.writer().getRun());
      if (first || !(note.event().getBody() instanceof RunEnd)) {
        due.add(note);
      }
    }
    return due;
  }

  /** Into batches, differently each time. */
  private List<Outgoing> cut(List<Note> notes) {
    List<Outgoing> records = new ArrayList<>();
    Map<Key, Batch> growing = new HashMap<>();
    for (Note note : notes) {
      Batch batch = growing.get(note.key());
      if (batch == null || !batch.getWriter().getId().equals(note.writer().getId()) || chance(25)) {
        long sentAt = nanos(world.timeline.now());
        batch = new Batch(note.writer(), note.previous(), new ArrayList<>(), sentAt, null);
        growing.put(note.key(), batch);
        records.add(new Outgoing(note.key(), batch));
      }
      batch.getEvents().add(note.event());
    }
    return records;
  }

  /** Now and then a batch overtakes the one before it, if that has a position to miss it by. */
  private List<Outgoing> swapped(List<Outgoing> records) {
    List<Outgoing> order = new ArrayList<>(records);
    for (int i = 1; i < order.size(); i++) {
      if (order.get(i - 1).key().equals(order.get(i).key())
          && order.get(i - 1).body() instanceof Batch first
          && order.get(i).body() instanceof Batch second
          && first.getWriter().getId().equals(second.getWriter().getId())
          && first.getEvents().stream().anyMatch(event -> event.getPosition() >= 0)
          && chance(20)) {
        Collections.swap(order, i - 1, i);
      }
    }
    return order;
  }

  private void append(List<Outgoing> records) {
    if (reachableAt() <= world.timeline.now()) {
      records.forEach(record -> world.monitors.append(record.key(), record.body()));
    }
  }

  private long reachableAt() {
    return world.outages.brokerBack(Math.max(cutUntil, world.timeline.now()));
  }

  private boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }
}
