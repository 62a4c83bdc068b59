package dev.chunkwatch.kafka;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies a {@link RetryPolicy} to one activity. It counts the failures in a row, and logs a reason
 * only when it changes, so that a long outage is one line.
 */
public final class Retries {
  private static final Logger LOG = LoggerFactory.getLogger(Retries.class);

  private final RetryPolicy policy;
  private final String activity;
  private int failures;
  private String lastReason = "";

  /** {@code activity} completes "cannot …", as in "read chunkwatch.alerts". */
  public Retries(RetryPolicy policy, String activity) {
    this.policy = policy;
    this.activity = activity;
  }

  /** Notes a failure, and returns how long to wait before the next attempt. */
  public synchronized Duration failed(String reason) {
    if (!reason.equals(lastReason)) {
      LOG.warn("cannot {}, and will try again: {}", activity, reason);
    }
    lastReason = reason;
    return policy.delay(++failures);
  }

  /** Notes a failure and waits for the next attempt. */
  public void waitAfter(Throwable failure) throws InterruptedException {
    TimeUnit.MILLISECONDS.sleep(failed(KafkaCluster.reason(failure)).toMillis());
  }

  /** Notes a failure and waits for the next attempt, or only until {@code closed} reaches zero. */
  public void waitAfter(Throwable failure, CountDownLatch closed) throws InterruptedException {
    if (closed.getCount() > 0) {
      Duration delay = failed(KafkaCluster.reason(failure));
      boolean unused = closed.await(delay.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  public synchronized void succeeded() {
    failures = 0;
    lastReason = "";
  }
}
