package dev.chunkwatch.streams.replay.source;

import java.time.Instant;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The events topic and its index, as a replay uses them. */
public interface IndexedLog {
  /**
   * What the jobs topic holds under some keys: the latest body of each.
   *
   * @param job if not null, only this job's partition is searched
   */
  Map<String, Object> index(@Nullable String job, Predicate<String> keys);

  /** Whether the log holds older records that no monitor has read, and so none has indexed. */
  default boolean isIndexBehind() {
    return false;
  }

  int partitions();

  /** For each partition, the first record that is not older than its time, or else the end. */
  Map<Integer, Position> seek(Map<Integer, Instant> times);

  /** Reads the records of some keys, from an offset in each partition up to a time. */
  Cursor read(Map<Integer, Long> offsets, Instant until, Predicate<String> keys);

  /** A record's offset and timestamp. The end of a partition has no timestamp. */
  record Position(long offset, @Nullable Instant time) {}

  /** A position in each of several partitions. */
  interface Cursor {
    /** Null after the last. */
    @Nullable EventLogRecord next(int partition);
  }
}
