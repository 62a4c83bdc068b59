package dev.chunkwatch.formats.workers;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.PiecewiseCheck;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.SourceOpener;
import dev.chunkwatch.schemas.FindingKind;
import java.util.List;
import java.util.OptionalInt;

/** One chunk to read and check. */
public sealed interface ChunkJob {
  Chunk chunk();

  PiecewiseCheck check();

  /** The same job without the decoding. */
  ChunkJob plain();

  /** Finds, without reading, a chunk that does not lie within its file. */
  default void checkPlace() throws Defect {}

  /** A chunk that is a range of a file which stays open. */
  record Range(Chunk chunk, ByteSource file, PiecewiseCheck check) implements ChunkJob {
    @Override
    public ChunkJob plain() {
      return new Range(chunk, file, PiecewiseCheck.plain());
    }

    @Override
    public void checkPlace() throws Defect {
      long size = file.size();
      if (chunk.offset() < 0 || chunk.length() < 0 || chunk.length() > size - chunk.offset()) {
        throw Defect.damaged(
            FindingKind.TRUNCATED,
            "the file ends at byte " + size + ", before the end of this data");
      }
    }
  }

  /** A chunk that is a whole file. */
  record File(Chunk chunk, SourceOpener file, PiecewiseCheck check) implements ChunkJob {
    @Override
    public ChunkJob plain() {
      return new File(chunk, file, PiecewiseCheck.plain());
    }
  }

  /**
   * The result of a job.
   *
   * @param chunk with the length that it had when it was read
   * @param digest the CRC32C of the stored bytes, if it was wanted and they could all be read
   */
  record Result(
      Chunk chunk, List<Finding> findings, long bytesRead, long bytesVouched, OptionalInt digest) {}
}
