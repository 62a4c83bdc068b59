package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the ranges of the event log that a {@link ReadPlan} names, and merges them by time. */
public final class LogSource implements ReplaySource {

  private static final String PARTIAL =
      "the story is partial, and the alerts may differ from those that were raised.";

  private final Scope scope;
  private final IndexedLog.Cursor cursor;

  /** Each key's first offset. Its older records belong to a state that has since expired. */
  private final Map<String, Long> origins = new HashMap<>();

  /** The next record of each partition. */
  private final Queue<EventLogRecord> heads =
      new PriorityQueue<>(
          Comparator.comparing(EventLogRecord::appended).thenComparing(EventLogRecord::partition));

  public LogSource(IndexedLog log, ReplaySelection selection) {
    ReadPlan plan = ReadPlan.of(log, selection);
    int partitions = log.partitions();
    Map<Integer, Instant> times = new HashMap<>();
    for (ReadPlan.KeyRange range : plan.ranges()) {
      long kept = log.keptFrom(range.key(), partitionOf(range, partitions));
      origins.merge(range.key().toString(), Math.max(kept, range.origin()), Math::min);
      times.merge(partitionOf(range, partitions), range.from(), (a, b) -> a.isBefore(b) ? a : b);
    }
    Map<Integer, EventLog.Position> starts = log.seek(times);
    Scope read = scopeOf(log, selection, plan, starts);
    scope = log.isIndexBehind() ? read.withNote(ReadPlan.INDEX_BEHIND_NOTE) : read;

    Map<Integer, Long> offsets = new HashMap<>();
    starts.forEach((partition, start) -> offsets.put(partition, start.offset()));
    Set<String> keys = new HashSet<>(origins.keySet());
    offsets.keySet().forEach(partition -> keys.add(Key.clock(partition).toString()));
    cursor = log.read(offsets, plan.until(), keys);
    offsets.keySet().forEach(this::advance);
  }

  @Override
  public Scope scope() {
    return scope;
  }

  @Override
  public @Nullable EventLogRecord next() {
    EventLogRecord oldest = heads.poll();
    if (oldest != null) {
      advance(oldest.partition());
    }
    return oldest;
  }

  private void advance(int partition) {
    for (EventLogRecord next = cursor.next(partition);
        next != null;
        next = cursor.next(partition)) {
      if (next.offset() >= origins.getOrDefault(next.key().toString(), 0L)) {
        heads.add(next);
        return;
      }
    }
  }

  private static Scope scopeOf(
      IndexedLog log,
      ReplaySelection selection,
      ReadPlan plan,
      Map<Integer, EventLog.Position> starts) {
    int partitions = log.partitions();
    Set<Key> keys = new HashSet<>();
    Set<Key> partial = new HashSet<>();
    Set<EventLog.Position> cuts = new HashSet<>();
    for (ReadPlan.KeyRange range : plan.ranges()) {
      int partition = partitionOf(range, partitions);
      EventLog.Position start = Objects.requireNonNull(starts.get(partition));
      long first = Math.max(start.offset(), log.keptFrom(range.key(), partition));
      keys.add(range.key());
      if (range.origin() < first) {
        partial.add(range.key());
      }
      if (range.needed() < first) {
        cuts.add(start);
      }
    }
    Optional<String> loss = cuts.isEmpty() && !plan.lacksKeys() ? Optional.empty() : log.loss();
    List<String> notes =
        loss.map(why -> List.of(why + " So " + PARTIAL))
            .orElseGet(() -> cuts.isEmpty() ? List.of() : List.of(retentionNote(cuts)));
    return new Scope(selection, partitions, keys, partial, notes);
  }

  private static String retentionNote(Set<EventLog.Position> cuts) {
    String when =
        cuts.stream().anyMatch(cut -> cut.time() == null)
            ? "some or all of the history"
            : "the history before "
                + Collections.max(cuts.stream().map(EventLog.Position::time).toList())
                    .truncatedTo(ChronoUnit.SECONDS);
    return "Retention has removed " + when + ", so " + PARTIAL;
  }

  private static int partitionOf(ReadPlan.KeyRange range, int partitions) {
    return Topics.partitionOf(range.key().toString(), partitions);
  }
}
