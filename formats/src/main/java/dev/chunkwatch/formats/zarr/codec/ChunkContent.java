package dev.chunkwatch.formats.zarr.codec;

import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.PiecewiseCheck;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** What a chunk holds once it is decompressed. */
interface ChunkContent extends PiecewiseCheck {
  /** Bytes of unknown structure, which are only read. */
  ChunkContent OPAQUE = PiecewiseCheck.plain()::check;

  /** The memory that checking needs, besides the bytes themselves. */
  default long workingBytes() {
    return 0;
  }

  /** The same check, which hands the values that it comes by to a piece. */
  default long check(ChunkReader stored, Piece piece, Consumer<Finding> findings)
      throws Defect, IOException {
    return check(stored, findings);
  }

  /** Bytes that stand for values of a fixed size: any will do if there are this many. */
  static ChunkContent values(long expected, Viewer viewer) {
    return new ChunkContent() {
      @Override
      public void checkSize(long size) throws Defect {
        if (size != expected) {
          throw Defect.damaged(
              FindingKind.WRONG_SIZE,
              "the chunk holds " + size + " bytes of values where " + expected + " are expected");
        }
      }

      @Override
      public long check(ChunkReader stored, Consumer<Finding> findings) throws Defect, IOException {
        return OPAQUE.check(stored, findings);
      }

      @Override
      public long check(ChunkReader stored, Piece piece, Consumer<Finding> findings)
          throws IOException {
        viewer.read(stored, piece);
        return 0;
      }
    };
  }

  /** Bytes that are parsed in one piece. */
  static ChunkContent parsed(Parser parser) {
    ChunkCheck check =
        new ChunkCheck() {
          @Override
          public long workingBytes() {
            return 0;
          }

          @Override
          public boolean check(ByteBuffer stored) throws Defect {
            parser.parse(stored);
            return false;
          }
        };
    return PiecewiseCheck.whole(check)::check;
  }

  /** Reads bytes and keeps no more of them than it must. */
  interface Parser {
    void parse(ByteBuffer bytes) throws Defect;
  }

  /** Reads a chunk's bytes, and hands a piece the values that can be told from them. */
  interface Viewer {
    void read(ChunkReader stored, Piece piece) throws IOException;
  }
}
