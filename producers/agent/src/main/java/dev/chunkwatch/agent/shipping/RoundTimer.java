package dev.chunkwatch.agent.shipping;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.chunkwatch.agent.spool.SpoolBell;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Spool;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Waits between a spool's rounds. Plain writes stay in their journals until the next heartbeat.
 * Anything else starts a round at once, which sends all journals' writes ahead of it.
 *
 * <p>News that keeps coming is sent in rounds a pause apart, as is everything if there is no bell.
 */
final class RoundTimer implements Closeable {
  static final long PAUSE_NANOS = 40_000_000;

  /** A round's cost depends mostly on the number of journals, so more of them get longer pauses. */
  private static final int JOURNALS_PER_PAUSE = 16;

  private static final int MAX_PAUSES = 6;

  /** How many rounds may follow one another without a pause, after a quiet time. */
  private static final int BURST = 10;

  private final Shipper shipper;
  private final @Nullable SpoolBell bell;
  private long nextPauseEndsAt = System.nanoTime() - BURST * PAUSE_NANOS;
  private boolean polling;

  RoundTimer(Shipper shipper, Spool spool) throws IOException {
    this.shipper = shipper;
    bell = SpoolBell.listen(spool).orElse(null);
  }

  /** Returns when the next round is due. */
  void await() throws IOException, InterruptedException {
    long due = shipper.nextRoundAt();
    long pauses =
        Math.max(1, Math.min(MAX_PAUSES, shipper.followers().size() / JOURNALS_PER_PAUSE));
    long pause = pauses * PAUSE_NANOS;
    if (bell == null || polling) {
      NANOSECONDS.sleep(Math.min(pause, due - System.nanoTime()));
      return;
    }
    nextPauseEndsAt = Math.max(nextPauseEndsAt, System.nanoTime() - BURST * pause);
    try {
      if (awaitNews(bell, due, nextPauseEndsAt)) {
        nextPauseEndsAt += pause;
      }
    } catch (ClosedWatchServiceException e) {
      polling = true;
    }
  }

  /** Ends the present wait, and makes later ones short. Any thread may call it. */
  void hurry() {
    if (bell != null) {
      bell.silence();
    }
  }

  @Override
  public void close() {
    if (bell != null) {
      bell.close();
    }
  }

  /**
   * Waits until {@code due}, or with news until {@code earliest}. Returns whether there is news.
   */
  private boolean awaitNews(SpoolBell bell, long due, long earliest)
      throws IOException, InterruptedException {
    boolean news = false;
    for (long now = System.nanoTime(); now < due; now = System.nanoTime()) {
      Set<JournalName> rung = bell.await(Math.min(due, shipper.nextProbeAt()) - now);
      news |= shipper.glance(rung);
      if (shipper.hasEndingRun(rung)) {
        // Its run waits for that.
        return false;
      }
      due = news ? Math.min(due, earliest) : due;
    }
    return news;
  }
}
