package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.streams.engine.WriterEvent;
import java.time.Instant;

/**
 * Turns one host's monotonic clock into the broker's time of day. A batch's way to the broker makes
 * its events look late, so the batch that was quickest counts for all: they then keep their order.
 */
final class HostClock {
  private Instant origin = Instant.MAX;

  void learn(WriterEvent<?> act) {
    Instant estimate = act.time().minusNanos(act.nanos());
    if (estimate.isBefore(origin)) {
      origin = estimate;
    }
  }

  /** By what is known so far. */
  Instant at(long nanos) {
    return origin.plusNanos(nanos);
  }
}
