package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import java.util.List;
import java.util.function.Consumer;

/**
 * Is called exactly once for each stored chunk, on the thread that called the {@link Verifier}. In
 * a Zarr store that is each chunk or shard file. What a listener throws ends the check and reaches
 * the caller.
 */
public interface ChunkListener {
  /**
   * A chunk whose bytes were all read, whether or not they decode.
   *
   * @param findings takes findings, which are placed at the chunk unless they name an array
   * @return whether the digest was compared with a known one and matched, which vouches for it
   */
  boolean stored(Chunk chunk, int crc32c, Consumer<Finding> findings);

  /** A chunk that is stored but has no digest: it was left out of a sample, or a read failed. */
  default void unread(Chunk chunk) {}

  /** Comes before an array's chunks, with how many it has along each dimension. */
  default void grid(String array, List<Long> counts) {}

  /** The format marks an array as a dimension's coordinate. */
  default void coordinate(String array) {}

  /** An array's index or folders were read whole. Some of its chunks may be yet to come. */
  default void listed(String array) {}

  /** A metadata document of a Zarr store. */
  default void document(String key, long length, int crc32c, Consumer<Finding> findings) {}

  /** Whether the file is known to have been this long when its writers finished it. */
  default boolean wasFinishedAt(long length) {
    return false;
  }

  /** Called at the end of the check, so that expected chunks that were not seen can be reported. */
  default void finished(Consumer<Finding> findings) {}

  /** For a listener that compares only when the check has finished: the bytes that matched. */
  default long bytesVouchedAtEnd() {
    return 0;
  }

  /**
   * Comes just before a {@code gap} finding, with the chunks that the gap touches: a range of
   * positions in the chunk grid per dimension.
   */
  default void gap(String array, List<Finding.Range> chunks) {}
}
