package dev.chunkwatch.streams.topology;

import java.time.Duration;

/**
 * Says when one partition's news is worth a commit, without which nobody sees it. Short
 * transactions cost throughput, so the further it is behind, the longer they get: a monitor that
 * stayed prompt would never catch up.
 */
final class CommitPace {
  /** How often to ask. */
  static final Duration BEAT = Duration.ofMillis(40);

  private boolean hasNews;
  private long brokerLeadMillis;
  private long lagMillis;
  private long askedAt;

  void noteNews() {
    hasNews = true;
  }

  /** A tick has its time by our clock and by the broker's, and so tells how they differ. */
  void noteTick(long madeAt, long appendedAt) {
    brokerLeadMillis = appendedAt - madeAt;
  }

  void noteRead(long appendedAt, long nowMillis) {
    lagMillis = nowMillis + brokerLeadMillis - appendedAt;
  }

  boolean isDue(long nowMillis) {
    // Half, since an open transaction holds up the log too. A power of two, so that partitions
    // that lag unequally still commit together.
    long beats = Long.highestOneBit(Math.max(1, lagMillis / 2 / BEAT.toMillis()));
    long period = beats * BEAT.toMillis();
    boolean due = hasNews && (beats == 1 || nowMillis / period != askedAt / period);
    askedAt = nowMillis;
    hasNews &= !due;
    return due;
  }
}
