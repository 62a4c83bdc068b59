package dev.chunkwatch.agent.shipping;

import java.util.Collection;

/**
 * Looks for writers' deaths. Most are told, by the writer's exit or by its parent's report, and are
 * confirmed at once. A sweep finds the others, as when a writer and its parent are killed together.
 */
final class ProcessProbes {
  private static final long MIN_INTERVAL_NANOS = 100_000_000;
  private static final long MAX_INTERVAL_NANOS = 400_000_000;
  private static final long INTERVAL_NANOS_PER_JOURNAL = 1_000_000;
  private static final long EXITING_INTERVAL_NANOS = 10_000_000;

  private final Collection<JournalFollower> followers;
  private long nextSweepAt;

  /** {@code followers} is a live view. */
  ProcessProbes(Collection<JournalFollower> followers, long now) {
    this.followers = followers;
    nextSweepAt = now;
  }

  /** When the next sweep is due, or {@code Long.MAX_VALUE} if there is nobody to probe. */
  long nextAt() {
    return followers.isEmpty() ? Long.MAX_VALUE : nextSweepAt;
  }

  /** Probes every process if that is due. Returns whether one has died. */
  boolean sweepIfDue(long now) {
    return now >= nextSweepAt && sweep(now);
  }

  boolean sweep(long now) {
    long interval = followers.size() * INTERVAL_NANOS_PER_JOURNAL;
    interval = Math.max(MIN_INTERVAL_NANOS, Math.min(MAX_INTERVAL_NANOS, interval));
    boolean died = false;
    for (JournalFollower follower : followers) {
      died |= follower.probe(now);
      interval = follower.isExiting(now) ? EXITING_INTERVAL_NANOS : interval;
    }
    nextSweepAt = now + interval;
    return died;
  }

  /** Sweeps at once if the journals have told of an end. Returns whether a process has died. */
  boolean sweepIfTold(long now) {
    return followers.stream().anyMatch(f -> f.isRunEnding() || isSaidToEnd(f, now)) && sweep(now);
  }

  private static boolean isSaidToEnd(JournalFollower follower, long now) {
    return follower.isExiting(now) || (!follower.isDead() && follower.exitReport().isPresent());
  }
}
