package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;

/** Undoes, in place, what Blosc does to a block before it compresses it. */
final class BloscFilters {
  static final int NONE = 0;
  static final int SHUFFLE = 1;
  static final int BIT_SHUFFLE = 2;
  private static final int DELTA = 3;
  private static final int TRUNCATE = 4;

  private BloscFilters() {}

  /** The block is {@code length} bytes from {@code at}, and those before it are decoded. */
  static void undo(int filter, byte[] chunk, int at, int length, int width) throws Defect {
    try (ScratchBuffers scope = ScratchBuffers.open()) {
      switch (filter) {
        case NONE, TRUNCATE -> {}
        case SHUFFLE ->
            ByteShuffle.undo(ByteBuffer.wrap(chunk, at, length), width).get(chunk, at, length);
        case BIT_SHUFFLE -> bits(chunk, at, length / width / 8, width);
        case DELTA -> delta(chunk, at, length, width);
        default ->
            throw Defect.unverified(
                FindingKind.UNSUPPORTED_CODEC, "Blosc2's filter " + filter + " cannot be undone");
      }
    }
  }

  /** Each row has one bit of every element. Elements after the last eight are not shuffled. */
  private static void bits(byte[] chunk, int at, int rowBytes, int width) {
    byte[] rows = ScratchBuffers.take(8 * rowBytes * width);
    System.arraycopy(chunk, at, rows, 0, 8 * rowBytes * width);
    for (int plane = 0; plane < width; plane++) {
      for (int column = 0; column < rowBytes; column++) {
        long square = 0;
        for (int bit = 0; bit < 8; bit++) {
          square |= (rows[(8 * plane + bit) * rowBytes + column] & 0xffL) << (8 * bit);
        }
        for (int element = 0; element < 8; element++) {
          // The product gathers the lowest bit of each byte in the top byte.
          long gathered = ((square >>> element) & 0x0101010101010101L) * 0x0102040810204080L;
          chunk[at + (8 * column + element) * width + plane] = (byte) (gathered >>> 56);
        }
      }
    }
  }

  /** The first block is XORed with itself one element earlier, and the others with the first. */
  private static void delta(byte[] chunk, int at, int length, int width) {
    int step = width == 2 || width == 4 ? width : width % 8 == 0 ? 8 : 1;
    int back = at == 0 ? step : at;
    for (int i = back; i < at + length - length % step; i++) {
      chunk[i] ^= chunk[i - back];
    }
  }
}
