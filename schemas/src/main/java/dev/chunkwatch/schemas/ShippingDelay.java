package dev.chunkwatch.schemas;

import java.time.Duration;

/** What agents promise, and rules rely on, about when events are sent. */
public final class ShippingDelay {
  /**
   * How long plain writes may wait in their journal. They go ahead of any other event of their
   * agent, but another node's later events can overtake them.
   */
  public static final Duration HOLD = Duration.ofSeconds(1);

  private ShippingDelay() {}
}
