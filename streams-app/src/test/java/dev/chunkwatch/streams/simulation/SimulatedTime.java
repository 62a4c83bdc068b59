package dev.chunkwatch.streams.simulation;

import java.time.Instant;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;

/** Simulated time, in milliseconds from the start, and what is to happen in it. */
final class SimulatedTime {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

  private final Queue<Due> queue =
      new PriorityQueue<>(Comparator.comparingLong(Due::time).thenComparingLong(Due::turn));
  private long now;
  private long turns;

  private record Due(long time, long turn, Runnable action) {}

  static Instant instant(long time) {
    return START.plusMillis(time);
  }

  long now() {
    return now;
  }

  /** The broker's clock. */
  Instant instant() {
    return instant(now);
  }

  void at(long time, Runnable action) {
    queue.add(new Due(Math.max(now, time), turns++, action));
  }

  void after(long millis, Runnable action) {
    at(now + millis, action);
  }

  void runUntil(long end) {
    while (!queue.isEmpty() && queue.element().time() <= end) {
      Due next = queue.remove();
      now = next.time();
      next.action().run();
    }
    now = end;
  }
}
