package dev.chunkwatch.streams.engine;

import java.time.Duration;

/**
 * When an event happened, comparable between hosts whose clocks disagree.
 *
 * @param host equal for moments whose {@code nanos} come from one monotonic clock
 */
public record Moment(long host, long nanos, long clock) {
  /** How far the log's clock can misplace an event: the time it spent on its way to Kafka. */
  private static final long DOUBT_MILLIS = 1500;

  /** Whether this came first beyond doubt. */
  public boolean surelyBefore(Moment other) {
    return host == other.host ? nanos < other.nanos : clock + DOUBT_MILLIS < other.clock;
  }

  public Moment plus(Duration duration) {
    return new Moment(host, nanos + duration.toNanos(), clock + duration.toMillis());
  }
}
