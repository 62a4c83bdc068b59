package dev.chunkwatch.streams.engine;

import java.time.Duration;

/**
 * When an event happened, comparable between hosts whose clocks disagree.
 *
 * @param host equal for moments whose {@code nanos} come from one monotonic clock
 * @param earliest by the broker's clock, judging by its age when it was sent
 * @param latest by that clock, when it reached the log, less the time that its agent may have held
 *     it
 */
public record EventTime(long host, long nanos, long earliest, long latest) {
  /** How far an event can be misplaced: the time it spent on its way to Kafka. */
  private static final long MAX_TRANSIT_MILLIS = 1500;

  /** Whether this certainly came first. */
  public boolean surelyBefore(EventTime other) {
    return host == other.host ? nanos < other.nanos : latest + MAX_TRANSIT_MILLIS < other.earliest;
  }

  public EventTime plus(Duration duration) {
    return new EventTime(
        host,
        nanos + duration.toNanos(),
        earliest + duration.toMillis(),
        latest + duration.toMillis());
  }
}
