package dev.chunkwatch.kafka;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.JobRecord;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Ranges of the event log, from Kafka or through a site's agent. One thread uses it. */
public interface EventLog extends AutoCloseable {
  int partitions();

  /**
   * By partition, the offset of the first record that no monitor has processed. Empty if that is
   * not known.
   */
  Optional<Map<Integer, Long>> processed();

  /** The offsets that a partition holds now. */
  Extent extent(int partition);

  /**
   * The offset from which all of a key's records are there, if that depends on the key: an embedded
   * stack keeps those that are still needed from before the partition's {@link #extent}.
   */
  default OptionalLong keptFrom(String key, int partition) {
    return OptionalLong.empty();
  }

  /** A sentence for the user, if an embedded stack has dropped history. */
  default Optional<String> loss() {
    return Optional.empty();
  }

  /** For each partition, the first record that is not older than its time, or else the end. */
  Map<Integer, Position> seek(Map<Integer, Instant> times);

  /**
   * Reads the records of some keys in an extent of each partition, and ends any earlier cursor. A
   * record without a value stands for a change by another user, which the caller may not see.
   */
  Cursor read(Set<String> keys, Map<Integer, Extent> extents);

  /** Searches the whole jobs topic, which indexes the log, for the latest records of some keys. */
  Map<String, JobRecord> jobRecords(Predicate<String> keys);

  @Override
  void close();

  /** It includes its start and excludes its end. */
  record Extent(long start, long end) {}

  /** A record's offset and timestamp. The end of a partition has no timestamp. */
  record Position(long offset, @Nullable Instant time) {}

  /** A position in each of several partitions. */
  interface Cursor {
    /** The partition's next record, or null after the last. */
    @Nullable TopicRecord<Envelope> next(int partition);
  }
}
