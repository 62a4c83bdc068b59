package dev.chunkwatch.connectors;

import java.time.Duration;

/** A message did not arrive. The reason holds no secret, and there is no cause, which might. */
final class Undelivered extends Exception {
  private static final long serialVersionUID = 1;

  private final boolean rejected;
  private final Duration retryAfter;

  private Undelivered(String reason, boolean rejected, Duration retryAfter) {
    super(reason);
    this.rejected = rejected;
    this.retryAfter = retryAfter;
  }

  /** The destination would take no other message either. */
  static Undelivered outage(String reason) {
    return outage(reason, Duration.ZERO);
  }

  static Undelivered outage(String reason, Duration retryAfter) {
    return new Undelivered(reason, false, retryAfter);
  }

  /** The destination finds fault with this message. */
  static Undelivered rejection(String reason) {
    return new Undelivered(reason, true, Duration.ZERO);
  }

  String reason() {
    return String.valueOf(getMessage());
  }

  boolean isRejection() {
    return rejected;
  }

  Duration retryAfter() {
    return retryAfter;
  }
}
