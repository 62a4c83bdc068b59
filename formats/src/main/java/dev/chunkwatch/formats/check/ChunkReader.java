package dev.chunkwatch.formats.check;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** The stored bytes of one chunk, offered piece by piece. Offsets count from its start. */
public interface ChunkReader {
  long size();

  /** Reads a piece into memory and decodes it; returns whether a checksum vouched for it. */
  boolean decode(long offset, long length, ChunkCheck check) throws Defect, IOException;

  /** Reads a piece of any length and keeps none of it. */
  void skim(long offset, long length) throws IOException;

  /** Reads a short piece and lends its bytes to a viewer. A reader that keeps none only skims. */
  default void show(long offset, int length, Consumer<ByteBuffer> viewer) throws IOException {
    skim(offset, length);
  }
}
