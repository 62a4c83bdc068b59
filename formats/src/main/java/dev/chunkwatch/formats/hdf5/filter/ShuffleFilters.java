package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.ByteShuffle;
import dev.chunkwatch.formats.codec.Decoded;
import java.nio.ByteBuffer;

/** The shuffles, which store the same byte, or bit, of every element together. */
final class ShuffleFilters {
  private ShuffleFilters() {}

  static Decoded undo(Filter filter, ByteBuffer in) throws Defect {
    long width = filter.parameter(0);
    boolean unchanged = width <= 1 || width >= in.remaining();
    return new Decoded(unchanged ? in : ByteShuffle.undo(in, (int) width), false);
  }

  /** Appends a block of bitshuffle's, whose number of elements is a multiple of eight. */
  static void bits(ByteBuffer block, int width, ByteBuffer out) {
    int rowBytes = block.remaining() / width / 8;
    for (int element = 0; element < 8 * rowBytes; element++) {
      for (int plane = 0; plane < width; plane++) {
        int value = 0;
        for (int bit = 0; bit < 8; bit++) {
          int row = block.get(block.position() + (8 * plane + bit) * rowBytes + element / 8);
          value |= ((row >> (element % 8)) & 1) << bit;
        }
        out.put((byte) value);
      }
    }
  }
}
