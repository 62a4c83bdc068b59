package dev.chunkwatch.cli.kafka;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** The latest committed value under some keys of a topic, read from its beginning. */
public final class TopicView<T extends SpecificRecordBase> implements AutoCloseable {
  private final KafkaCluster kafka;
  private final TopicReader reader;
  private final Map<String, T> latest = new LinkedHashMap<>();
  private Predicate<T> values = value -> true;
  private Consumer<T> listener = value -> {};

  /** Over all partitions, or only over the one that {@code partitionKey} hashes to. */
  public TopicView(
      KafkaCluster kafka, Topic<T> topic, Predicate<String> keys, @Nullable String partitionKey) {
    this.kafka = kafka;
    try {
      reader = new TopicReader(kafka);
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
    try {
      reader.handle(topic, keys, this::accept);
      reader.assign(
          partitionKey == null
              ? reader.partitions(topic)
              : List.of(reader.partitionOf(topic, partitionKey)));
    } catch (KafkaException e) {
      reader.close();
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
      reader.readToEnd();
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  /** Reads on until a condition holds, and returns false if the deadline comes first. */
  public boolean await(BooleanSupplier condition, Instant deadline) {
    try {
      return reader.readUntil(condition, deadline);
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  @Override
  public void close() {
    reader.close();
  }

  private void accept(TopicRecord<T> record) {
    T value = record.value();
    if (value == null || !values.test(value)) {
      latest.remove(record.key());
    } else {
      latest.put(record.key(), value);
      listener.accept(value);
    }
  }
}
