package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.kafka.EventLog.Position;
import dev.chunkwatch.schemas.Key;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The event log, and the jobs topic that indexes it. The simulation has one in memory. */
public interface IndexedLog {
  /**
   * The latest record body under each of these keys of the jobs topic.
   *
   * @param job if not null, only this job's partition is searched
   */
  Map<String, Object> index(@Nullable String job, Predicate<String> keys);

  /** Whether the monitors are down or behind, so that the index lacks part of the log. */
  default boolean isIndexBehind() {
    return false;
  }

  int partitions();

  /** The key's records before this offset are gone, although {@link #seek} may find others. */
  default long keptFrom(Key key, int partition) {
    return 0;
  }

  /** A sentence for the user, if an embedded stack has dropped history. */
  default Optional<String> loss() {
    return Optional.empty();
  }

  /** For each partition, the first record that is not older than its time, or else the end. */
  Map<Integer, Position> seek(Map<Integer, Instant> times);

  /** Reads the records of some keys, from an offset in each partition up to a time. */
  Cursor read(Map<Integer, Long> offsets, Instant until, Set<String> keys);

  /** A position in each of several partitions. */
  interface Cursor {
    /** The partition's next record, or null after the last. */
    @Nullable EventLogRecord next(int partition);
  }
}
