package dev.chunkwatch.revalidator.access;

import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/**
 * Limits the verifier's reads and the revalidator's own to one rate, by sleeping after each read.
 */
public final class ReadRateLimiter implements LongConsumer {
  /** A sleep may overrun by this much without lowering the rate. */
  private static final long SLACK_NANOS = 20_000_000;

  private final double nanosPerByte;
  private long freeAt = System.nanoTime();

  /** 0 is no limit. */
  public ReadRateLimiter(long bytesPerSecond) {
    this.nanosPerByte = bytesPerSecond == 0 ? 0 : 1e9 / bytesPerSecond;
  }

  /** An interrupt ends the pause, and stays set to end the check at its next read. */
  @Override
  public void accept(long bytes) {
    try {
      TimeUnit.NANOSECONDS.sleep(nanosPerByte == 0 ? 0 : pauseAfter(bytes));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized long pauseAfter(long bytes) {
    long now = System.nanoTime();
    if (now - freeAt > SLACK_NANOS) {
      freeAt = now - SLACK_NANOS;
    }
    freeAt += (long) (bytes * nanosPerByte);
    return freeAt - now;
  }
}
