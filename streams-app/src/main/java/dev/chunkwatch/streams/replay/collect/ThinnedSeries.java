package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.streams.replay.story.TargetStory.Point;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A value over time in a bounded number of points. Thinning keeps peaks and troughs. */
final class ThinnedSeries {
  static final int MAX_POINTS = 600;

  /** A bucket keeps its lowest, highest and last point, so thinning halves the list. */
  private static final int BUCKETS = MAX_POINTS / 6;

  private List<Point> points = new ArrayList<>();

  /**
   * Adds a point, no earlier than the last: events from different hosts arrive slightly out of
   * order.
   */
  void add(Instant at, long bytes) {
    Instant last = points.isEmpty() ? at : points.get(points.size() - 1).at();
    points.add(new Point(at.isBefore(last) ? last : at, bytes));
    if (points.size() >= MAX_POINTS) {
      thin();
    }
  }

  void clear() {
    points.clear();
  }

  List<Point> points() {
    return List.copyOf(points);
  }

  private void thin() {
    Instant start = points.get(0).at();
    long width = nanos(start, points.get(points.size() - 1)) / BUCKETS + 1;
    BitSet keep = new BitSet();
    keep.set(0);
    for (int from = 0, to = 0; from < points.size(); from = to) {
      long bucket = nanos(start, points.get(from)) / width;
      int low = from;
      int high = from;
      for (; to < points.size() && nanos(start, points.get(to)) / width == bucket; to++) {
        low = points.get(to).bytes() < points.get(low).bytes() ? to : low;
        high = points.get(to).bytes() > points.get(high).bytes() ? to : high;
      }
      IntStream.of(low, high, to - 1).forEach(keep::set);
    }
    points = keep.stream().mapToObj(points::get).collect(Collectors.toCollection(ArrayList::new));
  }

  private static long nanos(Instant start, Point point) {
    return Duration.between(start, point.at()).toNanos();
  }
}
