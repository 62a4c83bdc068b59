package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.agent.translate.MemoryBudget;
import java.time.Duration;

/**
 * How much a round may hold. It grows while Kafka takes full rounds quickly and shrinks when it is
 * slow, as under a quota: a heartbeat waits for the round before it, and must not be long in
 * coming.
 */
final class RoundSizeLimit {
  private static final long MIN_WEIGHT = 32 << 10;
  private static final long FIRST_WEIGHT = 256 << 10;
  private static final Duration SLOW = Duration.ofSeconds(1);

  private long weight = FIRST_WEIGHT;

  long weight() {
    return weight;
  }

  void noteDelivery(Duration took, boolean wasFull) {
    if (took.compareTo(SLOW) > 0) {
      weight = Math.max(MIN_WEIGHT, weight / Math.max(2, took.dividedBy(SLOW)));
    } else if (wasFull) {
      weight = Math.min(MemoryBudget.MAX_ROUND_BYTES, weight * 2);
    }
  }
}
