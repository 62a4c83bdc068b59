package dev.chunkwatch.cli.cluster;

import dev.chunkwatch.kafka.KafkaCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Every committed value of a topic, as far as it has been read. */
final class Tail<T> implements AutoCloseable {
  private final KafkaConsumer<String, byte[]> consumer;
  private final Function<byte[], T> decoder;
  private final Map<String, List<T>> byKey = new LinkedHashMap<>();

  Tail(KafkaCluster kafka, String topic, Function<byte[], T> decoder) {
    this.decoder = decoder;
    consumer = kafka.consumer(Map.of("default.api.timeout.ms", 120_000));
    consumer.assign(
        Server.patiently(topic)
            .until(() -> consumer.partitionsFor(topic), found -> !found.isEmpty())
            .stream()
            .map(partition -> new TopicPartition(topic, partition.partition()))
            .toList());
  }

  /** Reads what has come, without waiting for more. */
  Map<String, List<T>> poll() {
    for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofMillis(20))) {
      if (record.value() != null) {
        byKey
            .computeIfAbsent(record.key(), key -> new ArrayList<>())
            .add(decoder.apply(record.value()));
      }
    }
    return byKey;
  }

  /** Reads to the end. */
  Map<String, List<T>> all() {
    consumer
        .endOffsets(consumer.assignment())
        .forEach(
            (partition, end) -> {
              while (consumer.position(partition) < end) {
                poll();
              }
            });
    return byKey;
  }

  /** The last value of each key. */
  List<T> latest() {
    return poll().values().stream().map(values -> values.get(values.size() - 1)).toList();
  }

  @Override
  public void close() {
    consumer.close();
  }
}
