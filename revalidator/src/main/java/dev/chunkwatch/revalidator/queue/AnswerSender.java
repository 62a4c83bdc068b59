package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends answers to the log, and keeps trying until Kafka has them. */
public final class AnswerSender implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AnswerSender.class);

  /** An answer after a pause goes at once. Those that follow within this time share a request. */
  private static final Duration GATHER = Duration.ofMillis(20);

  private final List<Answer> waiting = new ArrayList<>();
  private long sentAt = System.nanoTime() - GATHER.toNanos();
  private final TopicAppender<Envelope> log;
  private final Retries retries;

  private record Answer(Key key, Envelope value, Runnable whenSent) {}

  /** A send can block, and an interrupt that is meant for a check must not reach it. */
  private final ScheduledExecutorService thread = DaemonPools.timer("chunkwatch-answers");

  public AnswerSender(KafkaCluster kafka) {
    log = new TopicAppender<>(kafka, kafka.events(), Map.of(ProducerConfig.LINGER_MS_CONFIG, 1));
    retries = new Retries(RetryPolicy.DEFAULT, "write to " + kafka.events());
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An attempt throws nothing.
  public synchronized void send(Key key, Envelope answer, Runnable whenSent) {
    waiting.add(new Answer(key, answer, whenSent));
    if (waiting.size() == 1) {
      long delay = sentAt + GATHER.toNanos() - System.nanoTime();
      thread.schedule(() -> takeWaiting().forEach(this::attempt), delay, TimeUnit.NANOSECONDS);
    }
  }

  private synchronized List<Answer> takeWaiting() {
    List<Answer> answers = List.copyOf(waiting);
    waiting.clear();
    sentAt = System.nanoTime();
    return answers;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
  private void attempt(Answer answer) {
    try {
      log.send(answer.key(), answer.value())
          .whenComplete((unused, failure) -> ended(answer, failure));
    } catch (ExecutionException e) {
      ended(answer, Objects.requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException | RuntimeException e) {
      ended(answer, e);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An attempt throws nothing.
  private void ended(Answer answer, @Nullable Throwable failure) {
    if (failure == null) {
      retries.succeeded();
      answer.whenSent().run();
    } else if (failure instanceof RecordTooLargeException) {
      LOG.error("The answer for {} is lost: {}", answer.key(), failure.getMessage());
      answer.whenSent().run();
    } else if (!thread.isShutdown()) {
      Duration delay = retries.failed(failure);
      thread.schedule(() -> attempt(answer), delay.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
    log.close(Duration.ofMillis(500));
  }
}
