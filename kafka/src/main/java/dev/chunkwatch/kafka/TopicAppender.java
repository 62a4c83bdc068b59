package dev.chunkwatch.kafka;

import dev.chunkwatch.avro.Envelope;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;

/** Appends records to one topic. Any thread may use it. */
public final class TopicAppender<T extends SpecificRecordBase> implements AutoCloseable {
  /** Somebody waits for the outcome, so records go at once and a failure is soon known. */
  public static final Map<String, Integer> INTERACTIVE =
      Map.of(
          ProducerConfig.LINGER_MS_CONFIG, 0,
          ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG, KafkaCluster.ANSWER_MILLIS,
          ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, KafkaCluster.TIMEOUT_MILLIS);

  private final Topic<T> topic;
  private final Producer<String, byte[]> producer;

  /** With producer settings that override the client file's. */
  public TopicAppender(KafkaCluster kafka, Topic<T> topic, Map<String, ?> settings) {
    this.topic = topic;
    producer = kafka.producer(settings);
  }

  /** Connects, appends each key and body to the event log, and returns once Kafka has them all. */
  public static void appendEvents(KafkaCluster kafka, Collection<? extends Map.Entry<?, ?>> bodies)
      throws ExecutionException, InterruptedException {
    try (var log = new TopicAppender<>(kafka, kafka.events(), INTERACTIVE)) {
      log.sendAll(bodies, Envelope::new);
    }
  }

  /** Appends a value for each key and body, and returns once Kafka has them all. */
  public void sendAll(Collection<? extends Map.Entry<?, ?>> bodies, Function<Object, T> toValue)
      throws ExecutionException, InterruptedException {
    List<Future<?>> sent = new ArrayList<>();
    for (Map.Entry<?, ?> body : bodies) {
      sent.add(send(body.getKey(), toValue.apply(body.getValue())));
    }
    for (Future<?> result : sent) {
      result.get();
    }
  }

  /**
   * Queues a record. The result completes when Kafka has it, or has failed to take it.
   *
   * @throws ExecutionException if it could not even be queued. With no broker in reach, each
   *     further call would block for its own time-out, so the caller should stop there.
   */
  public CompletableFuture<?> send(Object key, T value)
      throws ExecutionException, InterruptedException {
    CompletableFuture<Object> result = new CompletableFuture<>();
    Future<?> queued =
        producer.send(
            topic.record(key, value),
            (place, failure) -> {
              if (failure == null) {
                result.complete(place);
              } else {
                result.completeExceptionally(failure);
              }
            });
    if (queued.isDone()) {
      queued.get();
    }
    return result;
  }

  /** The longest pause that a broker has lately imposed to enforce a quota. */
  public Duration throttleTime() {
    return Duration.ofMillis(
        (long) KafkaCluster.metricTotal(producer.metrics(), "produce-throttle-time-max"));
  }

  /** Gives queued records this long to be sent. */
  public void close(Duration timeout) {
    producer.close(timeout);
  }

  /** Drops the records that are still queued. */
  @Override
  public void close() {
    close(Duration.ZERO);
  }
}
