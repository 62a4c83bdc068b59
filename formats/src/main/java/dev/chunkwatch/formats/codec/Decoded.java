package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Shuffle;
import java.nio.ByteBuffer;

/**
 * What a decompressor produced.
 *
 * @param bytes between position and limit; the array behind them may be longer, and when it was
 *     made during a chunk's check it is reused after that check (see {@link ScratchBuffers})
 * @param size how many there are, also when they were only counted; -1 if that is not known
 * @param vouched whether a checksum in the stream covered all of them
 * @param shuffle one that is still to be undone, as the values were not asked for
 */
public record Decoded(ByteBuffer bytes, int size, boolean vouched, Shuffle shuffle) {
  public Decoded(ByteBuffer bytes, int size, boolean vouched) {
    this(bytes, size, vouched, Shuffle.NONE);
  }

  public Decoded(ByteBuffer bytes, boolean vouched) {
    this(bytes, bytes.remaining(), vouched);
  }

  /** For bytes that were seen to decode, and not kept. */
  static Decoded counted(int size) {
    return counted(size, false);
  }

  public static Decoded counted(int size, boolean vouched) {
    return new Decoded(ByteBuffer.allocate(0), size, vouched);
  }

  /** Whether the bytes are there to be looked at. */
  public boolean isKept() {
    return bytes.remaining() == size;
  }

  /** The same bytes with another shuffle left in them. Under two, they are only counted. */
  public Decoded shuffled(Shuffle other) {
    if (other.isNone()) {
      return this;
    }
    return shuffle.isNone() ? new Decoded(bytes, size, vouched, other) : counted(size, vouched);
  }
}
