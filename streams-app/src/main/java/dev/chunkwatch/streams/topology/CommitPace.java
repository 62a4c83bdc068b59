package dev.chunkwatch.streams.topology;

import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.streams.engine.EngineOutput;
import java.time.Duration;
import java.util.List;

/**
 * Decides when one partition commits early. Read-committed consumers see an alert only after a
 * commit. Short transactions cost throughput, so they get longer the further the monitor is behind;
 * otherwise it would never catch up.
 */
final class CommitPace {
  /** How often {@link #isDue} is asked. */
  static final Duration CHECK_INTERVAL = Duration.ofMillis(40);

  /** How many commits may follow each other at once. A gate needs four. */
  private static final int MAX_BURST = 8;

  private boolean hasUrgentOutput;
  private long brokerLeadMillis;
  private long lagMillis;
  private long askedAt;
  private long checkedAt;
  private long workUntil;

  /** Each commit at once moves this on by a period, and it may not pass the present. */
  private long burstUsedUntil = Long.MIN_VALUE;

  void noteUrgentOutput() {
    hasUrgentOutput = true;
  }

  boolean hasUrgentOutput() {
    return hasUrgentOutput;
  }

  /** Nothing is checked during a rest, so the first check after it does not come late. */
  void noteEndOfRest(long nowMillis) {
    checkedAt = nowMillis;
  }

  /** Learns how far the broker's clock is ahead from a tick, which has a time by each. */
  void noteTick(long madeAt, long appendedAt) {
    brokerLeadMillis = appendedAt - madeAt;
  }

  void noteRead(long appendedAt, long nowMillis) {
    lagMillis = nowMillis + brokerLeadMillis - appendedAt;
  }

  /**
   * Whether to commit right after a record, without waiting for the next check. That is for the
   * steps of a command's {@link Settle}, each of which can begin only when the last is committed.
   */
  boolean isDueAtOnce(Object input, List<EngineOutput> outputs, long nowMillis) {
    if (!hasUrgentOutput || !isAwaited(input, outputs)) {
      return false;
    }
    long period = periodMillis();
    // The minimum is for a clock that has been set back.
    long used = Math.min(nowMillis, Math.max(burstUsedUntil, nowMillis - MAX_BURST * period));
    boolean due = used + period <= nowMillis;
    burstUsedUntil = due ? used + period : used;
    hasUrgentOutput = !due;
    return due;
  }

  private static boolean isAwaited(Object input, List<EngineOutput> outputs) {
    if (input instanceof Settle settle) {
      // Nobody waits for the one that the monitor sends itself when a job ends.
      return settle.getWhole() || settle.getRun() != null;
    }
    for (EngineOutput output : outputs) {
      if (output instanceof EngineOutput.Fact fact && fact.body() instanceof Settled) {
        return true;
      }
    }
    return input instanceof Settled;
  }

  boolean isDue(long nowMillis) {
    if (isLeftToWork(nowMillis)) {
      return false;
    }
    long period = periodMillis();
    boolean isShortest = period == CHECK_INTERVAL.toMillis();
    boolean due = hasUrgentOutput && (isShortest || nowMillis / period != askedAt / period);
    askedAt = nowMillis;
    hasUrgentOutput &= !due;
    return due;
  }

  /**
   * Half the lag, since an open transaction also holds up the log. It is a power of two intervals,
   * so that partitions that lag unequally still commit together.
   */
  private long periodMillis() {
    long interval = CHECK_INTERVAL.toMillis();
    return Long.highestOneBit(Math.max(1, lagMillis / 2 / interval)) * interval;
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
