package dev.chunkwatch.streams.replay.source;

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
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A history from the log: seeks in the partitions that a {@link ReadPlan} names, and merges them.
 */
public final class LogSource implements ReplaySource {
  private static final String TICKS = "clock:";

  private final Scope scope;
  private final IndexedLog.Cursor cursor;

  /** By key. What is older belongs to a state that has since expired. */
  private final Map<String, Long> origins = new HashMap<>();

  private final Queue<EventLogRecord> heads =
      new PriorityQueue<>(
          Comparator.comparing(EventLogRecord::appended).thenComparing(EventLogRecord::partition));

  public LogSource(IndexedLog log, ReplaySelection selection) {
    ReadPlan plan = ReadPlan.of(log, selection);
    int partitions = log.partitions();
    Map<Integer, Instant> times = new HashMap<>();
    for (ReadPlan.KeyRange part : plan.parts()) {
      origins.merge(part.key().toString(), part.origin(), Math::min);
      times.merge(partitionOf(part, partitions), part.from(), (a, b) -> a.isBefore(b) ? a : b);
    }
    Map<Integer, IndexedLog.Position> starts = log.seek(times);
    Scope read = scopeOf(selection, plan, partitions, starts);
    scope = log.isIndexBehind() ? read.withNote(ReadPlan.INDEX_BEHIND_NOTE) : read;

    Map<Integer, Long> offsets = new HashMap<>();
    starts.forEach((partition, start) -> offsets.put(partition, start.offset()));
    cursor = log.read(offsets, plan.until(), k -> origins.containsKey(k) || k.startsWith(TICKS));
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
      ReplaySelection selection,
      ReadPlan plan,
      int partitions,
      Map<Integer, IndexedLog.Position> starts) {
    Set<Key> keys = new HashSet<>();
    Set<Key> partial = new HashSet<>();
    Set<IndexedLog.Position> cuts = new HashSet<>();
    for (ReadPlan.KeyRange part : plan.parts()) {
      IndexedLog.Position start = Objects.requireNonNull(starts.get(partitionOf(part, partitions)));
      keys.add(part.key());
      if (part.origin() < start.offset()) {
        partial.add(part.key());
      }
      if (part.needed() < start.offset()) {
        cuts.add(start);
      }
    }
    List<String> notes = cuts.isEmpty() ? List.of() : List.of(retentionNote(cuts));
    return new Scope(selection, partitions, keys, partial, notes);
  }

  private static String retentionNote(Set<IndexedLog.Position> cuts) {
    String when =
        cuts.stream().anyMatch(cut -> cut.time() == null)
            ? "some or all of the history"
            : "the history before "
                + Collections.max(cuts.stream().map(IndexedLog.Position::time).toList())
                    .truncatedTo(ChronoUnit.SECONDS);
    return "Retention has removed "
        + when
        + ", so the story is partial, and the alerts may differ from those that were raised.";
  }

  private static int partitionOf(ReadPlan.KeyRange part, int partitions) {
    return Topics.partitionOf(part.key().toString(), partitions);
  }
}
