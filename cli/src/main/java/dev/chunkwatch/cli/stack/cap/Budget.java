package dev.chunkwatch.cli.stack.cap;

import java.time.Duration;

/** How a cap is shared out, in bytes. */
record Budget(long cap) {
  /** More than a stack writes in a second. */
  private static final long MAX_GROWTH = 32L << 20;

  static Budget of(long maxSize) {
    return new Budget(maxSize == 0 ? 1L << 60 : maxSize);
  }

  /** Trimming starts here. The rest is room for bursts, and for copies while it works. */
  long high() {
    return cap / 4 * 3;
  }

  /** Trimming aims for this. */
  long low() {
    return cap / 16 * 9;
  }

  /** Trimming that has come this close to its aim is done. */
  long enough() {
    return low() + step();
  }

  /** Up to this much, state stays while events can give way: a verdict outlasts its story. */
  long stateShare() {
    return cap / 8 * 3;
  }

  /** The latest events, state and alerts each keep this much, however much else must be kept. */
  long step() {
    return cap / 16;
  }

  /** Each log has a segment that cannot be freed yet. One must hold the largest record. */
  long segmentBytes() {
    return Math.min(128L << 20, Math.max(2L << 20, cap / 128));
  }

  Duration cleanerPause() {
    return Duration.ofSeconds(Math.min(15, Math.max(1, cap / 2 / MAX_GROWTH)));
  }

  /** A read that is under way must end before its segment is deleted. */
  Duration deleteDelay() {
    return cleanerPause().plusSeconds(1);
  }

  /** Too short for the folder to grow from this size to well over the mark. */
  Duration pauseAt(long size) {
    long room = Math.max(high() + 2 * step() - size, step());
    return Duration.ofMillis(Math.min(60_000, Math.max(250, room / (MAX_GROWTH / 1000))));
  }
}
