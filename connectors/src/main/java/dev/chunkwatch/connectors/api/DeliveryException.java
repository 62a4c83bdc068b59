package dev.chunkwatch.connectors.api;

import java.time.Duration;

/** A message did not arrive. The reason holds no secret, and there is no cause, which might. */
public final class DeliveryException extends Exception {
  private static final long serialVersionUID = 1;

  private final boolean rejected;
  private final Duration retryAfter;

  private DeliveryException(String reason, boolean rejected, Duration retryAfter) {
    super(reason);
    this.rejected = rejected;
    this.retryAfter = retryAfter;
  }

  /** The destination would take no other message either. */
  public static DeliveryException outage(String reason) {
    return outage(reason, Duration.ZERO);
  }

  public static DeliveryException outage(String reason, Duration retryAfter) {
    return new DeliveryException(reason, false, retryAfter);
  }

  /** The destination finds fault with this message. */
  public static DeliveryException rejection(String reason) {
    return new DeliveryException(reason, true, Duration.ZERO);
  }

  public String reason() {
    return String.valueOf(getMessage());
  }

  public boolean isRejection() {
    return rejected;
  }

  public Duration retryAfter() {
    return retryAfter;
  }
}
