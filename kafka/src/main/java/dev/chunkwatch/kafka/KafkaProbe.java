package dev.chunkwatch.kafka;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells whether Kafka answers, and logs the start and the end of an outage. It asks for the list of
 * brokers, which needs no ACL. A consumer alone cannot tell an outage from a quiet topic.
 */
public final class KafkaProbe implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaProbe.class);

  private static final Duration INTERVAL = Duration.ofSeconds(4);

  /** Static because a process has one log, in which all its {@link Retries} defer to the probe. */
  private static volatile @Nullable KafkaProbe running;

  private final Supplier<KafkaCluster> cluster;
  private final Thread thread = new Thread(this::run, "kafka-probe");

  /** Counts questions and not time, so that a process that was suspended reports no outage. */
  private int unanswered;

  private int maxUnanswered = maxUnanswered(KafkaCluster.ANSWER_MILLIS);
  private Throwable lastFailure = new TimeoutException();
  private State state = State.UNKNOWN;

  /** By {@link System#nanoTime}: when the answers began, and when the latest one was asked for. */
  private long answeringSince;

  private long confirmedAt;

  private enum State {
    UNKNOWN,
    ANSWERING,
    SILENT
  }

  private KafkaProbe(Supplier<KafkaCluster> cluster) {
    this.cluster = cluster;
  }

  /** {@code cluster} is asked again during an outage, since a password may have changed. */
  public static KafkaProbe start(Supplier<KafkaCluster> cluster) {
    KafkaProbe probe = new KafkaProbe(cluster);
    running = probe;
    probe.thread.setDaemon(true);
    probe.thread.start();
    return probe;
  }

  /**
   * Whether a failure at this {@link System#nanoTime} may be part of an outage that a probe logs.
   */
  static boolean mayCover(long failedAt) {
    KafkaProbe probe = running;
    return probe != null && !probe.answeredAround(failedAt);
  }

  /** Whether an outage has ended since this {@link System#nanoTime}. */
  static boolean beganAnsweringAfter(long time) {
    KafkaProbe probe = running;
    return probe != null && probe.answersOnlySince(time);
  }

  /** False before the first answer too. */
  public synchronized boolean isAnswering() {
    return state == State.ANSWERING;
  }

  @Override
  public void close() {
    running = null;
    thread.interrupt();
  }

  private synchronized boolean answersOnlySince(long time) {
    return isAnswering() && answeringSince - time >= 0;
  }

  private synchronized boolean answeredAround(long time) {
    return isAnswering() && time - answeringSince > 0 && confirmedAt - time > 0;
  }

  private void run() {
    try {
      while (true) {
        try {
          askUntilSilent(cluster.get());
        } catch (RuntimeException e) {
          noteFailure(e);
          boolean unused = countQuestion("Kafka");
          TimeUnit.MILLISECONDS.sleep(INTERVAL.toMillis());
        }
      }
    } catch (InterruptedException closed) {
      // The process is ending.
    }
  }

  /** Does not wait for answers. While one broker is frozen, the next question goes to another. */
  private void askUntilSilent(KafkaCluster kafka) throws InterruptedException {
    useTimeoutOf(kafka);
    Admin admin = kafka.admin();
    try {
      while (countQuestion("Kafka at " + kafka)) {
        long askedAt = System.nanoTime();
        var unused =
            admin
                .describeCluster()
                .clusterId()
                .whenComplete(
                    (id, failure) -> {
                      if (failure == null) {
                        noteAnswer(kafka, askedAt);
                      } else if (!(failure instanceof TimeoutException)) {
                        noteFailure(failure);
                      }
                    });
        TimeUnit.MILLISECONDS.sleep(INTERVAL.toMillis());
      }
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  private synchronized void useTimeoutOf(KafkaCluster kafka) {
    maxUnanswered =
        maxUnanswered(
            kafka
                .millis(CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG)
                .orElse(KafkaCluster.ANSWER_MILLIS));
  }

  /** Enough for one request to time out, and for another broker to answer. */
  private static int maxUnanswered(long requestMillis) {
    return (int) (requestMillis / INTERVAL.toMillis()) + 2;
  }

  /** Returns false if too many have had no answer, so that it is time for a new connection. */
  private synchronized boolean countQuestion(String kafka) {
    if (unanswered++ < maxUnanswered) {
      return true;
    }
    if (state != State.SILENT) {
      LOG.warn("{} is unreachable, so work waits: {}", kafka, KafkaCluster.reason(lastFailure));
    }
    state = State.SILENT;
    unanswered = 0;
    return false;
  }

  private synchronized void noteFailure(Throwable failure) {
    lastFailure = failure;
  }

  private synchronized void noteAnswer(KafkaCluster kafka, long askedAt) {
    if (state == State.SILENT) {
      LOG.info("Kafka at {} is reachable again", kafka);
    }
    if (state != State.ANSWERING) {
      answeringSince = System.nanoTime();
    }
    state = State.ANSWERING;
    confirmedAt = askedAt;
    unanswered = 0;
    lastFailure = new TimeoutException();
  }
}
