package dev.chunkwatch.formats.check;

import java.io.IOException;
import java.util.function.Consumer;

/** Checks a chunk that need not fit in memory, such as a shard. Runs on any thread. */
public interface PiecewiseCheck {
  /**
   * Checks one chunk.
   *
   * @param findings takes what is found in parts of the chunk, when the check can go on
   * @return how many of the stored bytes a checksum vouched for
   */
  long check(ChunkReader stored, Consumer<Finding> findings) throws Defect, IOException;

  /** Checks the stored size, which needs no read. */
  default void checkSize(long size) throws Defect {}

  /** Decodes a chunk in one piece. */
  static PiecewiseCheck whole(ChunkCheck check) {
    return (stored, findings) -> stored.decode(0, stored.size(), check) ? stored.size() : 0;
  }

  /** Only reads the chunk, since uncompressed bytes offer nothing else to check. */
  static PiecewiseCheck plain() {
    return (stored, findings) -> {
      stored.skim(0, stored.size());
      return 0;
    };
  }
}
