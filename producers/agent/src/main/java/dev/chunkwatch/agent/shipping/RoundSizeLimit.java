package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.agent.translate.MemoryBudget;
import java.time.Duration;

/**
 * How many bytes a round may hold. It grows while Kafka takes full rounds quickly and shrinks when
 * it is slow, as under a quota: each heartbeat waits for the round before it, so rounds must stay
 * short.
 */
final class RoundSizeLimit {
  private static final long MIN_BYTES = 32 << 10;
  private static final long INITIAL_BYTES = 256 << 10;
  private static final Duration SLOW = Duration.ofSeconds(1);

  private long bytes = INITIAL_BYTES;

  long bytes() {
    return bytes;
  }

  void noteDelivery(Duration took, boolean wasFull) {
    if (took.compareTo(SLOW) > 0) {
      bytes = Math.max(MIN_BYTES, bytes / Math.max(2, took.dividedBy(SLOW)));
    } else if (wasFull) {
      bytes = Math.min(MemoryBudget.MAX_ROUND_BYTES, bytes * 2);
    }
  }
}
