package dev.chunkwatch.kafka;

import com.fasterxml.jackson.databind.util.ClassUtil;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies a {@link RetryPolicy} to one activity. It counts the failures in a row, and logs a reason
 * only when it changes, so that a long outage is one line. While Kafka as a whole is away, that
 * line is the {@link KafkaProbe}'s.
 */
public final class Retries {
  private static final Logger LOG = LoggerFactory.getLogger(Retries.class);

  private final RetryPolicy policy;
  private final String activity;
  private int failures;
  private String lastReason = "";

  /** By {@link System#nanoTime}: the failure that a later answer to the probe would rule on. */
  private long failedAt;

  /** {@code activity} completes "cannot …", as in "read chunkwatch.alerts". */
  public Retries(RetryPolicy policy, String activity) {
    this.policy = policy;
    this.activity = activity;
  }

  /** Notes a failure, and returns how long to wait before the next attempt. */
  public Duration failed(String reason) {
    return failed(reason, reason);
  }

  /** The {@code detail} may differ with each attempt, so a change of it alone is not logged. */
  private synchronized Duration failed(String reason, String detail) {
    if (!reason.equals(lastReason)) {
      String text = reason.contains(detail) ? reason : reason + " (" + detail + ")";
      LOG.warn("cannot {}, and will try again: {}", activity, text);
    }
    lastReason = reason;
    return policy.delay(++failures);
  }

  /** The same for a failed call to Kafka or its registry. */
  public synchronized Duration failed(Throwable failure) {
    if (failures == 0 || KafkaProbe.beganAnsweringAfter(failedAt)) {
      failedAt = System.nanoTime();
    }
    Throwable cause = ClassUtil.getRootCause(failure);
    return cause instanceof RetriableException && KafkaProbe.mayCover(failedAt)
        ? policy.delay(++failures)
        : failed(KafkaCluster.reason(failure), Objects.toString(cause.getMessage(), ""));
  }

  /** Notes a failure and waits for the next attempt. */
  public void waitAfter(Throwable failure) throws InterruptedException {
    TimeUnit.MILLISECONDS.sleep(failed(failure).toMillis());
  }

  /** Notes a failure and waits for the next attempt, or only until {@code closed} reaches zero. */
  public void waitAfter(Throwable failure, CountDownLatch closed) throws InterruptedException {
    if (closed.getCount() > 0) {
      Duration delay = failed(failure);
      boolean unused = closed.await(delay.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  /** Notes a success, and logs it if the failure before it was logged. */
  public synchronized void succeeded() {
    if (!lastReason.isEmpty()) {
      LOG.info("can {} again", activity);
    }
    failures = 0;
    lastReason = "";
  }
}
