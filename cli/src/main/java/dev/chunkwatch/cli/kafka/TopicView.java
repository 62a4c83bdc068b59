package dev.chunkwatch.cli.kafka;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The latest committed value under some keys of a topic, read from its beginning. */
public final class TopicView<T extends SpecificRecordBase> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TopicView.class);

  private final KafkaCluster kafka;
  private final Topic<T> topic;
  private final KafkaConsumer<String, byte[]> consumer;
  private final Map<String, T> latest = new LinkedHashMap<>();
  private final Predicate<String> keys;
  private Predicate<T> values = value -> true;
  private Consumer<T> listener = value -> {};

  /** Over all partitions, or only over the one that {@code partitionKey} hashes to. */
  public TopicView(
      KafkaCluster kafka, Topic<T> topic, Predicate<String> keys, @Nullable String partitionKey) {
    this.kafka = kafka;
    this.topic = topic;
    this.keys = keys;
    try {
      consumer = kafka.consumer(Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 50));
      int count = consumer.partitionsFor(topic.name()).size();
      if (count == 0) {
        consumer.close();
        throw new Refusal(
            "Kafka at %s has no topic %s; a monitor or chunkwatch topics creates it"
                .formatted(kafka, topic));
      }
      consumer.assign(
          IntStream.range(0, count)
              .filter(
                  number ->
                      partitionKey == null || number == Topics.partitionOf(partitionKey, count))
              .mapToObj(number -> new TopicPartition(topic.name(), number))
              .toList());
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  /** From now on, leaves out each key whose latest value is another. */
  public void keepOnly(Predicate<T> wanted) {
    values = wanted;
  }

  /** From now on, passes each value on as it is read. */
  public void onEach(Consumer<T> each) {
    listener = each;
  }

  /** By key, in the order that keys first appeared. */
  public Map<String, T> latest() {
    return Collections.unmodifiableMap(latest);
  }

  /** Reads all that has been committed so far. */
  public void catchUp() {
    try {
      Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
      while (ends.entrySet().stream()
          .anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
        read();
      }
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  /** Reads on until a condition holds, and returns false if the deadline comes first. */
  public boolean await(BooleanSupplier condition, Instant deadline) {
    try {
      while (!condition.getAsBoolean()) {
        if (MonotonicClock.hasPassed(deadline)) {
          return false;
        }
        read();
      }
      return true;
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  @Override
  public void close() {
    consumer.close();
  }

  private void read() {
    for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofMillis(50))) {
      if (record.key() == null || !keys.test(record.key())) {
        continue;
      }
      try {
        T value = record.value() == null ? null : topic.decode(record.value());
        if (value == null || !values.test(value)) {
          latest.remove(record.key());
        } else {
          latest.put(record.key(), value);
          listener.accept(value);
        }
      } catch (SerializationException e) {
        LOG.warn("skipped record {} of {}: {}", record.offset(), record.topic(), e.getMessage());
      }
    }
  }
}
