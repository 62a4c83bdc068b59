package dev.chunkwatch.formats.check;

import java.io.IOException;

/** The stored bytes of one chunk, offered piece by piece. Offsets count from its start. */
public interface ChunkReader {
  long size();

  /** Reads a piece into memory and decodes it; returns whether a checksum vouched for it. */
  boolean decode(long offset, long length, ChunkCheck check) throws Defect, IOException;

  /** Reads a piece of any length and keeps none of it. */
  void skim(long offset, long length) throws IOException;
}
