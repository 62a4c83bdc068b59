package dev.chunkwatch.formats.check;

import java.nio.ByteBuffer;

/** Decodes one stored chunk and throws the result away. Runs on any thread. */
public interface ChunkCheck {
  /** The most memory that decoding needs, besides the stored bytes. */
  long workingBytes();

  /**
   * Checks the bytes between the buffer's position and limit. The buffer has an array.
   *
   * @return whether a checksum vouched for the data
   */
  boolean check(ByteBuffer stored) throws Defect;
}
