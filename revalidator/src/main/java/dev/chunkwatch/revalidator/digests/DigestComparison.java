package dev.chunkwatch.revalidator.digests;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * Compares a target with the digests of what was written to it, while the verifier reads it. Bytes
 * that seem to differ are read again before they are reported as a mismatch.
 */
public interface DigestComparison {

  /** A chunk that the verifier has read; returns how many of its bytes are known to match. */
  long stored(Chunk chunk, int crc32c, Consumer<Finding> findings);

  /** A chunk that is there but was not read. */
  default void unread(Chunk chunk) {}

  /** A metadata document of a store. */
  default void document(String key, long length, int crc32c) {}

  /**
   * Compares what is left; returns how many more bytes of chunks are known to match.
   *
   * @param whole whether bytes that the verifier did not read are to be read
   */
  long finish(boolean whole, Consumer<Finding> findings) throws IOException;

  static Finding mismatch(String detail) {
    return Finding.of(FindingKind.CONTENT_MISMATCH, Outcome.DAMAGED, detail);
  }
}
