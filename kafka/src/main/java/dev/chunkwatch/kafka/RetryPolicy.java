package dev.chunkwatch.kafka;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Exponential back-off: the delay starts at {@code first} and doubles up to {@code max}. */
public record RetryPolicy(Duration first, Duration max) {
  /** For a service that must resume soon after Kafka or its registry is back. */
  public static final RetryPolicy DEFAULT =
      new RetryPolicy(Duration.ofSeconds(1), Duration.ofSeconds(2));

  /**
   * How long to wait after this many failures in a row, from 1. Up to a quarter is added at random,
   * so that many clients do not all return together.
   */
  public Duration delay(int failures) {
    int doublings = Math.min(Math.max(0, failures - 1), 16);
    long millis = Math.min(first.toMillis() << doublings, max.toMillis());
    return Duration.ofMillis(millis + ThreadLocalRandom.current().nextLong(millis / 4 + 1));
  }
}
