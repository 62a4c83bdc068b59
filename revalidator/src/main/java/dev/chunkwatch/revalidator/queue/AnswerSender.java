package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends answers to the log, and keeps trying until Kafka has them. */
public final class AnswerSender implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AnswerSender.class);
  private static final int RETRY_SECONDS = 5;

  private final Producer<String, byte[]> producer;
  private final Topic<Envelope> topic;

  /** A send can block, and an interrupt that is meant for a check must not reach it. */
  private final ScheduledExecutorService thread = DaemonPools.timer("chunkwatch-answers");

  public AnswerSender(KafkaCluster kafka) {
    producer = kafka.producer(Map.of(ProducerConfig.LINGER_MS_CONFIG, 0));
    topic = kafka.events();
  }

  public void send(Key key, Envelope answer, Runnable whenSent) {
    thread.execute(() -> attempt(topic.record(key, answer), whenSent));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
  private void attempt(ProducerRecord<String, byte[]> record, Runnable whenSent) {
    try {
      producer.send(record, (where, failure) -> ended(record, whenSent, failure));
    } catch (RuntimeException e) {
      ended(record, whenSent, e);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An attempt throws nothing.
  private void ended(
      ProducerRecord<String, byte[]> record, Runnable whenSent, @Nullable Exception failure) {
    if (failure == null) {
      whenSent.run();
    } else if (failure instanceof RecordTooLargeException) {
      LOG.error("The answer for {} is lost: {}", record.key(), failure.getMessage());
      whenSent.run();
    } else if (!thread.isShutdown()) {
      LOG.warn("Cannot write to {}, and will try again: {}", topic, failure.toString());
      thread.schedule(() -> attempt(record, whenSent), RETRY_SECONDS, TimeUnit.SECONDS);
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
    producer.close(Duration.ofMillis(500));
  }
}
