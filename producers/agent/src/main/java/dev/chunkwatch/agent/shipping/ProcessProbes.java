package dev.chunkwatch.agent.shipping;

import java.util.Collection;

/**
 * Looks for writers' deaths. Most are told, by the writer's exit or by its parent's report, and are
 * confirmed at once. A sweep finds the others, as when a writer and its parent are killed together.
 */
final class ProcessProbes {
  private static final long MIN_INTERVAL_NANOS = 100_000_000;
  private static final long MAX_INTERVAL_NANOS = 400_000_000;
  private static final long INTERVAL_NANOS_PER_JOURNAL = 1_500_000;
  private static final long EXITING_INTERVAL_NANOS = 10_000_000;

  /** A run that is killed takes its command with it, and only that can have files open. */
  private static final long RUN_INTERVAL_NANOS = 1_000_000_000;

  private final Collection<JournalFollower> followers;
  private long nextSweepAt;
  private long nextRunSweepAt;

  /** {@code followers} is a live view. */
  ProcessProbes(Collection<JournalFollower> followers, long now) {
    this.followers = followers;
    nextSweepAt = nextRunSweepAt = now;
  }

  /** When the next sweep is due, or {@code Long.MAX_VALUE} if there is nobody to probe. */
  long nextAt() {
    return followers.isEmpty() ? Long.MAX_VALUE : nextSweepAt;
  }

  /** Probes the writers if that is due, and less often the runs. Returns whether one has died. */
  boolean sweepIfDue(long now) {
    if (now < nextSweepAt) {
      return false;
    }
    boolean died = sweepWriters(now);
    return ((died || now >= nextRunSweepAt) && sweepRuns(now)) || died;
  }

  boolean sweep(long now) {
    boolean died = sweepWriters(now);
    return sweepRuns(now) || died;
  }

  /** Sweeps at once if the journals have told of an end. Returns whether a process has died. */
  boolean sweepIfTold(long now) {
    return followers.stream().anyMatch(f -> f.isRunEnding() || isSaidToEnd(f, now)) && sweep(now);
  }

  private boolean sweepWriters(long now) {
    long interval = followers.size() * INTERVAL_NANOS_PER_JOURNAL;
    interval = Math.max(MIN_INTERVAL_NANOS, Math.min(MAX_INTERVAL_NANOS, interval));
    boolean died = false;
    for (JournalFollower follower : followers) {
      died |= !follower.isRun() && follower.probe(now);
      interval = follower.isExiting(now) ? EXITING_INTERVAL_NANOS : interval;
    }
    nextSweepAt = now + interval;
    return died;
  }

  private boolean sweepRuns(long now) {
    boolean died = false;
    for (JournalFollower follower : followers) {
      died |= follower.isRun() && follower.probe(now);
    }
    nextRunSweepAt = now + RUN_INTERVAL_NANOS;
    return died;
  }

  private static boolean isSaidToEnd(JournalFollower follower, long now) {
    return follower.isExiting(now) || (!follower.isDead() && follower.exitReport().isPresent());
  }
}
