package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.schemas.Topics;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The event log's partitions, with the monitors' offsets as they were at construction. */
final class LogPartitions implements GenerationReader.Partitions {
  private final EventLog log;
  private final int count;
  private final Map<Integer, Long> processed;

  LogPartitions(EventLog log) {
    this.log = log;
    count = log.partitions();
    processed = log.processed().orElse(Map.of());
  }

  @Override
  public GenerationReader.Offsets offsetsOf(String key) {
    int partition = Topics.partitionOf(key, count);
    EventLog.Extent extent = log.extent(partition);
    return new GenerationReader.Offsets(
        log.keptFrom(key, partition).orElse(extent.start()),
        processed.getOrDefault(partition, 0L),
        extent.end());
  }

  @Override
  public Supplier<@Nullable TopicRecord<Envelope>> read(String key, long start, long end) {
    if (start >= end) {
      return () -> null;
    }
    int partition = Topics.partitionOf(key, count);
    EventLog.Cursor cursor =
        log.read(Set.of(key), Map.of(partition, new EventLog.Extent(start, end)));
    return () -> cursor.next(partition);
  }
}
