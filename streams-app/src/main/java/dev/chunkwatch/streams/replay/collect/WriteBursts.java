package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.streams.replay.story.WriterLane;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Turns the times of a writer's writes into a bounded number of spans. */
final class WriteBursts {
  static final int MAX_COUNT = 48;

  /** Each span's last time by its first, on the writer's monotonic clock. */
  private final NavigableMap<Long, Long> spans = new TreeMap<>();

  /** A pause up to this long does not end a span. It doubles whenever there are too many spans. */
  private long pause = 50_000_000;

  /** Times may come in any order, since a writer's targets lie in different partitions. */
  void add(long nanos) {
    add(nanos, nanos);
    while (spans.size() > MAX_COUNT) {
      pause *= 2;
      Map<Long, Long> old = new TreeMap<>(spans);
      spans.clear();
      old.forEach(this::add);
    }
  }

  List<WriterLane.Span> spans(HostClock clock) {
    return spans.entrySet().stream()
        .map(span -> new WriterLane.Span(clock.at(span.getKey()), clock.at(span.getValue())))
        .toList();
  }

  private void add(long first, long last) {
    Map.Entry<Long, Long> before = spans.floorEntry(first);
    long start = before != null && first - before.getValue() <= pause ? before.getKey() : first;
    long end = spans.merge(start, last, Math::max);
    Map.Entry<Long, Long> after = spans.higherEntry(start);
    if (after != null && after.getKey() - end <= pause) {
      spans.remove(after.getKey());
      spans.merge(start, after.getValue(), Math::max);
    }
  }
}
