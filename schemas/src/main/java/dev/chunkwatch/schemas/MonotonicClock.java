package dev.chunkwatch.schemas;

import java.time.Duration;
import java.time.Instant;

/**
 * The clock for time-outs and waits. It begins at the time of day and ignores later changes to the
 * system clock, so its instants mean nothing to another process.
 */
public final class MonotonicClock {
  @SuppressWarnings("TimeInStaticInitializer") // Any origin will do.
  private static final Instant ORIGIN = Instant.now().minusNanos(System.nanoTime());

  private MonotonicClock() {}

  public static Instant now() {
    return ORIGIN.plusNanos(System.nanoTime());
  }

  /** The deadline for a wait that begins now. */
  public static Instant after(Duration wait) {
    return now().plus(wait);
  }

  public static boolean hasPassed(Instant deadline) {
    return now().isAfter(deadline);
  }
}
