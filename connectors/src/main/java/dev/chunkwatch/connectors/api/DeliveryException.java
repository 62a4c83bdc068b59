package dev.chunkwatch.connectors.api;

import java.time.Duration;

/**
 * A notification did not arrive. The reason is logged, so it must hold no secret; no cause is kept,
 * since one might.
 */
public final class DeliveryException extends Exception {
  private static final long serialVersionUID = 1;

  private final boolean rejected;
  private final Duration retryAfter;

  private DeliveryException(String reason, boolean rejected, Duration retryAfter) {
    super(reason);
    this.rejected = rejected;
    this.retryAfter = retryAfter;
  }

  /** The service is unusable for now. All notifications wait, and are retried with back-off. */
  public static DeliveryException outage(String reason) {
    return outage(reason, Duration.ZERO);
  }

  public static DeliveryException outage(String reason, Duration retryAfter) {
    return new DeliveryException(reason, false, retryAfter);
  }

  /**
   * The service refuses this notification. If it is grouped, others pass it, and it is retried for
   * a day.
   */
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
