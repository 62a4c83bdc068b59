package dev.chunkwatch.formats.check;

import dev.chunkwatch.schemas.FindingKind;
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

  /**
   * The same, for a check that can only guess its {@link #workingBytes}. When it ends in {@link
   * FindingKind#TOO_LARGE}, it is run once more with all the memory there is.
   */
  default boolean check(ByteBuffer stored, long allowance) throws Defect {
    return check(stored);
  }
}
