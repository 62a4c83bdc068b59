package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.MonitorOffsets;
import dev.chunkwatch.kafka.RangeCursor;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The event log and its index as they are in Kafka. */
public final class KafkaLog implements IndexedLog, AutoCloseable {
  private static final Duration MAX_USUAL_LAG = Duration.ofSeconds(30);

  /** A monitor that stops leaves its own last ticks, and their transactions' markers, unread. */
  private static final int UNREAD_AFTER_A_STOP = 6;

  private final KafkaCluster kafka;
  private final Function<String, Map<String, JobRecord>> jobsNamed;
  private final Topic<Envelope> events;
  private final TopicReader reader;

  /** {@code jobsNamed} gives the latest records of the jobs that have a name. */
  public KafkaLog(KafkaCluster kafka, Function<String, Map<String, JobRecord>> jobsNamed) {
    this.kafka = kafka;
    this.jobsNamed = jobsNamed;
    events = kafka.events();
    reader = new TopicReader(kafka, RangeCursor.READER_SETTINGS);
  }

  @Override
  public Map<String, Object> index(@Nullable String job, Predicate<String> keys) {
    Map<String, Object> latest = new HashMap<>();
    if (job != null) {
      jobsNamed.apply(Topics.jobNameOf(job)).forEach((key, it) -> latest.put(key, it.getBody()));
      latest.keySet().removeIf(keys.negate());
      return latest;
    }
    Topic<JobRecord> jobs = kafka.jobs();
    reader.handle(
        jobs,
        keys,
        record -> {
          if (record.value() == null) {
            latest.remove(record.key());
          } else {
            latest.put(record.key(), record.value().getBody());
          }
        });
    reader.assign(reader.beginningOffsets(reader.partitions(jobs)));
    reader.readToEnd();
    return latest;
  }

  @Override
  public boolean isIndexBehind() {
    return MonitorOffsets.of(kafka).filter(this::leavesOldRecords).isPresent();
  }

  @Override
  public int partitions() {
    return reader.partitions(events).size();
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
  public Cursor read(Map<Integer, Long> offsets, Instant until, Predicate<String> keys) {
    Map<TopicPartition, Long> starts = new HashMap<>();
    Map<TopicPartition, Long> ends = new HashMap<>();
    offsets.forEach((number, offset) -> starts.put(events.partition(number), offset));
    seekAll(offsets.keySet(), until.plusMillis(1))
        .forEach((number, end) -> ends.put(events.partition(number), end.offset()));
    RangeCursor<Envelope> cursor = new RangeCursor<>(reader, events, keys, starts, ends);
    return number -> next(cursor, number);
  }

  @Override
  public void close() {
    reader.close();
  }

  private boolean leavesOldRecords(Map<Integer, Long> monitorOffsets) {
    List<Integer> all = IntStream.range(0, partitions()).boxed().toList();
    return seekAll(all, Instant.now().minus(MAX_USUAL_LAG)).entrySet().stream()
        .anyMatch(
            due ->
                due.getValue().offset()
                    > monitorOffsets.getOrDefault(due.getKey(), 0L) + UNREAD_AFTER_A_STOP);
  }

  private Map<Integer, Position> seekAll(Collection<Integer> partitions, Instant time) {
    return seek(partitions.stream().collect(Collectors.toMap(number -> number, number -> time)));
  }

  private static @Nullable EventLogRecord next(RangeCursor<Envelope> cursor, int partition) {
    for (var next = cursor.next(partition); next != null; next = cursor.next(partition)) {
      if (next.value() != null) {
        return new EventLogRecord(
            partition, next.offset(), next.time(), Key.parse(next.key()), next.value().getBody());
      }
    }
    return null;
  }
}
