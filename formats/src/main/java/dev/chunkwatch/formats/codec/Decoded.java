package dev.chunkwatch.formats.codec;

import java.nio.ByteBuffer;

/**
 * What a decompressor produced.
 *
 * @param bytes between position and limit; the array behind them may be longer, and when it was
 *     made during a chunk's check it is reused after that check (see {@link ScratchBuffers})
 * @param size how many there are, also when they were only counted
 * @param vouched whether a checksum in the stream covered all of them
 */
public record Decoded(ByteBuffer bytes, int size, boolean vouched) {
  public Decoded(ByteBuffer bytes, boolean vouched) {
    this(bytes, bytes.remaining(), vouched);
  }

  /** For bytes that were seen to decode, and not kept. */
  static Decoded counted(int size) {
    return new Decoded(ByteBuffer.allocate(0), size, false);
  }
}
