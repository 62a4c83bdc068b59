package dev.chunkwatch.formats.check;

import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.util.List;

/**
 * The check of one target, as a format's checker sees it. The checker walks the structure. The
 * inspection takes care of threads, memory, sampling, retries, digests and progress.
 */
public interface Inspection {
  /**
   * Opens a regular file that the target refers to, until the inspection ends.
   *
   * @throws IOException also for a pipe, a device or a location outside the permitted roots
   */
  ByteSource open(Location file) throws IOException;

  /** Counts one distinct dataset, variable or array. */
  void foundArray();

  /** The format marks an array as a dimension's coordinate. */
  default void foundCoordinate(String array) {}

  /**
   * Comes before an array's chunks and findings on them, with how many it has along each dimension.
   */
  default void foundGrid(String array, List<Long> counts) {}

  /** All the stored chunks of an array have been listed, so that any other is absent. */
  default void listedGrid(String array) {}

  /** Whether the file is known to have been this long when its writers finished it. */
  default boolean wasFinishedAt(long length) {
    return false;
  }

  /** Comes before an array's chunks. Returns what takes its values, to search them for gaps. */
  default ValueSink watch(Field field) {
    return ValueSink.NONE;
  }

  /** The target holds tables, in which zeros and missing values are no gap. */
  default void foundTables() {}

  void report(Finding finding);

  /** Reports a run of chunks that were never stored, which is legal unless all are required. */
  void absent(Finding run);

  /** Has a chunk read and checked, now or later. A defect is reported with the chunk's place. */
  void check(Chunk chunk, ByteSource source, ChunkCheck check);

  /** Has bytes of any length read that need no decoding and carry no checksum. */
  void read(Chunk chunk, ByteSource source);

  /** The same, by a reading that also looks at the values. */
  default void read(Chunk chunk, ByteSource source, PiecewiseCheck reading) {
    read(chunk, source);
  }
}
