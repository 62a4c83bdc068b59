package dev.chunkwatch.streams.engine;

import java.time.Duration;

/**
 * When an event happened, comparable between hosts whose clocks disagree.
 *
 * @param host equal for moments whose {@code nanos} come from one monotonic clock
 * @param earliest by the log's clock, if that ran all the while the event waited to be sent
 * @param latest by the log's clock, if that stood still
 */
public record Moment(long host, long nanos, long earliest, long latest) {
  /** How far the log's clock can misplace an event: the time it spent on its way to Kafka. */
  private static final long DOUBT_MILLIS = 1500;

  /** Whether this came first beyond doubt. */
  public boolean surelyBefore(Moment other) {
    return host == other.host ? nanos < other.nanos : latest + DOUBT_MILLIS < other.earliest;
  }

  public Moment plus(Duration duration) {
    return new Moment(
        host,
        nanos + duration.toNanos(),
        earliest + duration.toMillis(),
        latest + duration.toMillis());
  }
}
