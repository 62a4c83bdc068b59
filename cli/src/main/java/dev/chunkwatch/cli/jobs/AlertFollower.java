package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads alerts on a thread of its own, through outages, until it is closed. */
public final class AlertFollower implements AutoCloseable {
  /** A thousand tasks may each have a follower, so each polls seldom. */
  private static final Duration INTERVAL = Duration.ofMillis(500);

  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private final RecordSource source;
  private final RecordQuery<Alert> query;
  private final CountDownLatch closing = new CountDownLatch(1);
  private final Thread thread = new Thread(this::follow, "alert-follower");
  private Consumer<Alert> each;
  private @Nullable RecordStream alerts;
  private boolean failing;

  private AlertFollower(Connection kafka, @Nullable String job, Consumer<Alert> each) {
    source = kafka.records();
    query = AlertQueries.query(job, null);
    this.each = each;
    thread.setDaemon(true);
  }

  /**
   * Responds to what happens once this has returned. Close it before the responder.
   *
   * @param wanted is asked on the follower's thread as each alert comes, so a set of jobs may grow
   */
  public static AlertFollower fromNow(
      Connection kafka, Predicate<Alert> wanted, AlertResponder responder) {
    AlertFollower follower = new AlertFollower(kafka, null, responder::markHandled);
    follower.catchUp();
    follower.each =
        alert -> {
          if (wanted.test(alert)) {
            responder.accept(alert);
          }
        };
    follower.thread.start();
    return follower;
  }

  /** Passes on every state that Kafka has of a job's alerts, and maybe those of other jobs. */
  static AlertFollower ofJob(Connection kafka, String job, Consumer<Alert> each) {
    AlertFollower follower = new AlertFollower(kafka, job, each);
    follower.thread.start();
    return follower;
  }

  /** First passes on all that is committed by now, unless that takes too long. */
  @Override
  public void close() {
    closing.countDown();
    try {
      thread.join(TIMEOUT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (thread.isAlive()) {
      Terminal.say("Kafka has not answered in time, so the last alerts may be missed");
    }
  }

  private void follow() {
    try {
      do {
        tryToCatchUp();
      } while (!closing.await(INTERVAL.toMillis(), TimeUnit.MILLISECONDS));
      tryToCatchUp();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      if (alerts != null) {
        alerts.close();
      }
    }
  }

  private void tryToCatchUp() {
    try {
      catchUp();
      failing = false;
    } catch (QueryException e) {
      if (!failing) {
        Terminal.say("alerts are held up: " + e.getMessage());
      }
      failing = true;
    }
  }

  private void catchUp() {
    if (alerts == null) {
      // A site's alerts are many, so each is passed on and none is kept.
      alerts = source.open(query, record -> Optional.ofNullable(record.value()).ifPresent(each));
    }
    alerts.catchUp();
  }
}
