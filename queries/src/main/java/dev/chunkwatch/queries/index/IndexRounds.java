package dev.chunkwatch.queries.index;

import dev.chunkwatch.queries.index.SiteIndex.IndexProgress;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where an index's readers wait for its thread. In a round, that thread asks Kafka where the topics
 * end and reads that far. Readers that arrive together share one.
 */
final class IndexRounds {
  private volatile IndexProgress progress = new IndexProgress(null, null);
  private long started;
  private long wanted;
  private long finished;
  private long arrivals;
  private boolean closed;

  /** Ends the thread's wait for records. It is null while the thread is at work. */
  private @Nullable Runnable wakeUp;

  IndexProgress progress() {
    return progress;
  }

  /** Waits for a round that starts after this call, since one under way may miss a commit. */
  synchronized void awaitRound(Duration timeout) {
    long round = started + 1;
    wanted = round;
    if (wakeUp != null) {
      wakeUp.run();
      wakeUp = null;
    }
    Instant deadline = MonotonicClock.after(timeout);
    while (finished < round) {
      String problem = progress.problem();
      if (problem != null || closed || !waitUntil(deadline)) {
        throw new QueryException(
            Objects.requireNonNullElse(problem, "the index has not caught up with Kafka"));
      }
    }
  }

  /** Counts the times that records may have come. */
  synchronized long arrivals() {
    return arrivals;
  }

  /** Waits until that count has moved on, or the time is up. */
  synchronized void awaitArrival(long seen, Duration timeout) {
    Instant deadline = MonotonicClock.after(timeout);
    while (arrivals == seen && waitUntil(deadline)) {
      // Something else has changed.
    }
  }

  /** Lets the thread wait for records, unless a round is wanted. */
  synchronized boolean mayWait(Runnable wakeUp) {
    boolean free = wanted <= started;
    this.wakeUp = free ? wakeUp : null;
    return free;
  }

  synchronized void noteArrival() {
    arrivals++;
    notifyAll();
  }

  synchronized long start() {
    wakeUp = null;
    return ++started;
  }

  synchronized void finish(long round, Instant asOf) {
    finished = round;
    progress = new IndexProgress(asOf, null);
    notifyAll();
  }

  synchronized void fail(String problem) {
    wakeUp = null;
    progress = new IndexProgress(progress.asOf(), problem);
    notifyAll();
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }

  /** Waits to be notified. Returns false at the deadline, or on an interrupt. */
  @SuppressWarnings("WaitNotInLoop") // Each caller has the loop.
  private synchronized boolean waitUntil(Instant deadline) {
    long millis = Duration.between(MonotonicClock.now(), deadline).toMillis();
    try {
      if (millis > 0) {
        wait(millis);
      }
      return millis > 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
