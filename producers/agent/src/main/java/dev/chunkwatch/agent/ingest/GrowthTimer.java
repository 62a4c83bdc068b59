package dev.chunkwatch.agent.ingest;

import dev.chunkwatch.journal.Recording;
import java.time.Duration;
import java.time.Instant;

/** How long a record has not grown. This host's clock may be minutes from the record's. */
final class GrowthTimer {
  /** A record that has missed two beats is not merely between writes. */
  private static final Duration PAUSE = Duration.ofMillis(Recording.BEAT_MILLIS * 5L / 2);

  /** One that is this old has paused, however wrong a clock may be. */
  private static final Duration SURELY_OLD = Duration.ofMinutes(15);

  private long lookedSince = System.nanoTime();
  private boolean seen;

  void note() {
    lookedSince = System.nanoTime();
    seen = true;
  }

  /** Zero unless it has paused. {@code written} is when its last write says it was made. */
  Duration silence(Instant written) {
    Duration watched = Duration.ofNanos(System.nanoTime() - lookedSince);
    Duration age = seen ? watched : Duration.between(written, Instant.now());
    if (watched.compareTo(PAUSE) < 0 && age.compareTo(SURELY_OLD) < 0) {
      return Duration.ZERO;
    }
    return age.compareTo(watched) > 0 ? age : watched;
  }
}
