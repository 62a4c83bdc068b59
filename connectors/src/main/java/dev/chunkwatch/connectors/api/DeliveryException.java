package dev.chunkwatch.connectors.api;

import java.time.Duration;

/**
 * A notification did not arrive. The reason is logged, so it must hold no secret; no cause is kept,
 * since one might.
 */
public final class DeliveryException extends Exception {
  private static final long serialVersionUID = 1;

  private final Kind kind;
  private final Duration retryAfter;

  /** Which notifications must wait, and for how long they are retried. */
  public enum Kind {
    OUTAGE,
    REJECTION,
    DEFERRAL
  }

  private DeliveryException(String reason, Kind kind, Duration retryAfter) {
    super(reason);
    this.kind = kind;
    this.retryAfter = retryAfter;
  }

  /** The service is unusable for now. All notifications wait, and are retried with back-off. */
  public static DeliveryException outage(String reason) {
    return outage(reason, Duration.ZERO);
  }

  public static DeliveryException outage(String reason, Duration retryAfter) {
    return new DeliveryException(reason, Kind.OUTAGE, retryAfter);
  }

  /**
   * The service refuses this notification. If it is grouped, others pass it, and it is retried for
   * a day.
   */
  public static DeliveryException rejection(String reason) {
    return new DeliveryException(reason, Kind.REJECTION, Duration.ZERO);
  }

  /** Its recipient cannot take it for now. Others pass it, and it is retried without end. */
  public static DeliveryException deferral(String reason) {
    return new DeliveryException(reason, Kind.DEFERRAL, Duration.ZERO);
  }

  public String reason() {
    return String.valueOf(getMessage());
  }

  public Kind kind() {
    return kind;
  }

  public Duration retryAfter() {
    return retryAfter;
  }
}
