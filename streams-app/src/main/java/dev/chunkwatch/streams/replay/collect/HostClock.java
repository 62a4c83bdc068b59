package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.streams.engine.WriterEvent;
import java.time.Instant;

/**
 * Converts one host's monotonic clock to the broker's time of day. Each batch gives an estimate of
 * the offset that is late by the batch's travel time. The earliest estimate is used for all events,
 * which keeps them in order.
 */
final class HostClock {
  private Instant origin = Instant.MAX;

  void learn(WriterEvent<?> event) {
    Instant estimate = event.time().minusNanos(event.nanos());
    if (estimate.isBefore(origin)) {
      origin = estimate;
    }
  }

  /** Converts with the best estimate so far. */
  Instant at(long nanos) {
    return origin.plusNanos(nanos);
  }
}
