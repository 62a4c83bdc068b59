package dev.chunkwatch.revalidator.access;

import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/** One limit for the verifier's reads and the revalidator's own: each is followed by its pause. */
public final class ReadRateLimiter implements LongConsumer {
  /** A pause may be overslept by this much at no cost to the rate. */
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
