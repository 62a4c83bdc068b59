package dev.chunkwatch.streams.topology;

import java.time.Duration;

/**
 * Decides when one partition commits early. Read-committed consumers see an alert only after a
 * commit. Short transactions cost throughput, so they get longer the further the monitor is behind;
 * otherwise it would never catch up.
 */
final class CommitPace {
  /** How often {@link #isDue} is asked. */
  static final Duration CHECK_INTERVAL = Duration.ofMillis(40);

  private boolean hasUrgentOutput;
  private long brokerLeadMillis;
  private long lagMillis;
  private long askedAt;
  private long checkedAt;
  private long workUntil;

  void noteUrgentOutput() {
    hasUrgentOutput = true;
  }

  /** Learns how far the broker's clock is ahead from a tick, which has a time by each. */
  void noteTick(long madeAt, long appendedAt) {
    brokerLeadMillis = appendedAt - madeAt;
  }

  void noteRead(long appendedAt, long nowMillis) {
    lagMillis = nowMillis + brokerLeadMillis - appendedAt;
  }

  boolean isDue(long nowMillis) {
    if (isLeftToWork(nowMillis)) {
      return false;
    }
    // Half the lag, since an open transaction also holds up the log. A power of two, so that
    // partitions that lag unequally still commit together.
    long intervals = Long.highestOneBit(Math.max(1, lagMillis / 2 / CHECK_INTERVAL.toMillis()));
    long period = intervals * CHECK_INTERVAL.toMillis();
    boolean due = hasUrgentOutput && (intervals == 1 || nowMillis / period != askedAt / period);
    askedAt = nowMillis;
    hasUrgentOutput &= !due;
    return due;
  }

  /**
   * Keeps one interval free for work after a check comes late, as after a slow commit. Otherwise a
   * partition with news would ask for the next at once, and one that lags would get a single record
   * done between two.
   */
  private boolean isLeftToWork(long nowMillis) {
    long interval = CHECK_INTERVAL.toMillis();
    if (nowMillis - checkedAt > 2 * interval && checkedAt >= workUntil) {
      workUntil = nowMillis + interval;
    }
    checkedAt = nowMillis;
    return nowMillis < workUntil && workUntil - nowMillis <= interval;
  }
}
