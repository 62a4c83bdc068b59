package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.MonitorOffsets;
import dev.chunkwatch.kafka.RangeCursor;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The event log's partitions in Kafka, with the monitors' offsets as they were at construction. */
final class KafkaPartitions implements GenerationReader.Partitions, AutoCloseable {
  /** The last fetch of a range goes on past its end, by up to this much. */
  private static final int FETCH_BYTES = 256 << 10;

  private final Topic<Envelope> events;
  private final Map<Integer, Long> processed;
  private final TopicReader reader;

  KafkaPartitions(KafkaCluster kafka) {
    events = kafka.events();
    processed = MonitorOffsets.of(kafka).orElse(Map.of());
    Map<String, Object> settings = new HashMap<>(RangeCursor.READER_SETTINGS);
    settings.put(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG, FETCH_BYTES);
    reader = new TopicReader(kafka, settings);
  }

  @Override
  public GenerationReader.Offsets offsetsOf(String key) {
    TopicPartition partition = reader.partitionOf(events, key);
    return new GenerationReader.Offsets(
        Objects.requireNonNull(reader.beginningOffsets(List.of(partition)).get(partition)),
        processed.getOrDefault(partition.partition(), 0L),
        Objects.requireNonNull(reader.endOffsets(List.of(partition)).get(partition)));
  }

  @Override
  public Supplier<@Nullable TopicRecord<Envelope>> read(String key, long start, long end) {
    TopicPartition partition = reader.partitionOf(events, key);
    RangeCursor<Envelope> cursor =
        new RangeCursor<>(
            reader, events, key::equals, Map.of(partition, start), Map.of(partition, end));
    return () -> cursor.next(partition.partition());
  }

  @Override
  public void close() {
    reader.close();
  }
}
