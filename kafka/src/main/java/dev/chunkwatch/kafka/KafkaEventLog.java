package dev.chunkwatch.kafka;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.kafka.EventLog.Position;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;

/** The event log as it is in Kafka. It throws the exceptions of the Kafka client. */
public final class KafkaEventLog implements EventLog {
  /** The last fetch of a range goes on past its end, by up to this much. */
  private static final int FETCH_BYTES = 256 << 10;

  private final KafkaCluster kafka;
  private final Topic<Envelope> events;
  private final TopicReader reader;

  public KafkaEventLog(KafkaCluster kafka) {
    this.kafka = kafka;
    events = kafka.events();
    Map<String, Object> settings = new HashMap<>(RangeCursor.READER_SETTINGS);
    settings.put(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG, FETCH_BYTES);
    reader = new TopicReader(kafka, settings);
  }

  @Override
  public int partitions() {
    return reader.partitions(events).size();
  }

  @Override
  public Optional<Map<Integer, Long>> processed() {
    return MonitorOffsets.of(kafka);
  }

  @Override
  public Extent extent(int number) {
    TopicPartition partition = events.partition(number);
    return new Extent(
        Objects.requireNonNull(reader.beginningOffsets(List.of(partition)).get(partition)),
        Objects.requireNonNull(reader.endOffsets(List.of(partition)).get(partition)));
  }

  @Override
  public Map<Integer, Position> seek(Map<Integer, Instant> times) {
    Map<TopicPartition, Instant> wanted = new HashMap<>();
    times.forEach((number, time) -> wanted.put(events.partition(number), time));
    Map<TopicPartition, Long> ends = reader.endOffsets(wanted.keySet());
    Map<TopicPartition, OffsetAndTimestamp> found = reader.offsetsAt(wanted);
    Map<Integer, Position> positions = new HashMap<>();
    ends.forEach(
        (partition, end) -> {
          OffsetAndTimestamp record = found.get(partition);
          positions.put(
              partition.partition(),
              record == null || record.offset() >= end
                  ? new Position(end, null)
                  : new Position(record.offset(), Instant.ofEpochMilli(record.timestamp())));
        });
    return positions;
  }

  @Override
  public Cursor read(Set<String> keys, Map<Integer, Extent> extents) {
    Map<TopicPartition, Long> starts = new HashMap<>();
    Map<TopicPartition, Long> ends = new HashMap<>();
    extents.forEach(
        (number, extent) -> {
          starts.put(events.partition(number), extent.start());
          ends.put(events.partition(number), extent.end());
        });
    return new RangeCursor<>(reader, events, keys::contains, starts, ends)::next;
  }

  @Override
  public Map<String, JobRecord> jobRecords(Predicate<String> keys) {
    Map<String, JobRecord> latest = new HashMap<>();
    reader.handle(
        kafka.jobs(), keys, record -> latest.compute(record.key(), (key, old) -> record.value()));
    reader.assign(reader.beginningOffsets(reader.partitions(kafka.jobs())));
    reader.readToEnd();
    return latest;
  }

  @Override
  public void close() {
    reader.close();
  }
}
