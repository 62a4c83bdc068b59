package dev.chunkwatch.agent.ingest;

import dev.chunkwatch.journal.Recording;
import java.time.Duration;
import java.time.Instant;

/**
 * Measures how long a recording has not grown. This host's clock may differ from the recorder's by
 * minutes.
 */
final class GrowthTimer {
  /** A recording counts as paused once it has missed two heartbeats. */
  private static final Duration PAUSE = Duration.ofMillis(Recording.BEAT_MILLIS * 5L / 2);

  /** A recording whose last write is this old counts as paused without being watched. */
  private static final Duration MAX_CLOCK_SKEW = Duration.ofMinutes(15);

  private long watchedSince = System.nanoTime();
  private boolean seenGrowing;

  void noteGrowth() {
    watchedSince = System.nanoTime();
    seenGrowing = true;
  }

  /** How long it has been paused, or zero. {@code written} is the time in its last write. */
  Duration silence(Instant written) {
    Duration watched = Duration.ofNanos(System.nanoTime() - watchedSince);
    Duration age = seenGrowing ? watched : Duration.between(written, Instant.now());
    if (watched.compareTo(PAUSE) < 0 && age.compareTo(MAX_CLOCK_SKEW) < 0) {
      return Duration.ZERO;
    }
    return age.compareTo(watched) > 0 ? age : watched;
  }
}
