package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.DecodeErrors;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The nbit and scaleoffset filters, which store each element in fewer bits. Any bits unpack to some
 * value, so a chunk's length and header are all there is to check.
 */
final class BitPackingFilters {
  private static final int SCALE_OFFSET_HEADER = 21;
  private static final int DECIMAL_SCALING = 0;

  // The classes in nbit's description of a type.
  private static final int ATOMIC = 1;
  private static final int ARRAY = 2;
  private static final int COMPOUND = 3;
  private static final int KEPT_WHOLE = 4;
  private static final int MAX_DEPTH = 64;

  private final Filter filter;
  private int next = 3;

  private BitPackingFilters(Filter filter) {
    this.filter = filter;
  }

  /** Whether this is one of the two filters, and does not pass full-precision data through. */
  static boolean packs(Filter filter) throws Defect {
    return switch (filter.id()) {
      case Filter.NBIT -> filter.parameter(1) == 0;
      case Filter.SCALE_OFFSET ->
          filter.parameter(0) == DECIMAL_SCALING || filter.parameter(1) != 8 * filter.parameter(4);
      default -> false;
    };
  }

  static long unpackedSize(Filter filter, ByteBuffer in) throws Defect {
    long elements = filter.parameter(2);
    long width = filter.parameter(4);
    filter.require(width > 0 && width < 1L << 28);
    if (filter.id() == Filter.NBIT) {
      filter.require(filter.parameter(0) == filter.parameters().size());
      requireBits("nbit", in.remaining(), elements * new BitPackingFilters(filter).type(0).bits());
    } else {
      filter.require(
          filter.parameters().size() == 20
              && filter.parameter(0) <= 2
              && (filter.parameter(0) == DECIMAL_SCALING) == (filter.parameter(3) == 1)
              && filter.parameter(3) <= 1
              && Long.bitCount(width) == 1
              && width <= 8);
      int packed = in.remaining() - SCALE_OFFSET_HEADER;
      DecodeErrors.require(packed >= 0, "scaleoffset", "it is shorter than its header");
      int bits = in.slice().order(ByteOrder.LITTLE_ENDIAN).getInt();
      DecodeErrors.require(
          bits >= 0 && bits <= 8 * width, "scaleoffset", "its elements are too wide");
      requireBits("scaleoffset", packed, elements * bits);
    }
    return elements * width;
  }

  /** Both filters count the byte after the last whole one, used or not. */
  private static void requireBits(String name, long bytes, long bits) throws Defect {
    DecodeErrors.require(
        bytes >= (bits + 7) / 8 && bytes <= bits / 8 + 1, name, "it has the wrong length");
  }

  private record Packed(long size, long bits) {}

  private Packed type(int depth) throws Defect {
    long kind = parameter();
    long size = parameter();
    filter.require(kind >= ATOMIC && kind <= KEPT_WHOLE && size > 0 && depth < MAX_DEPTH);
    long bits = 8 * size;
    if (kind == ATOMIC) {
      parameter(); // byte order
      bits = parameter();
      filter.require(bits + parameter() <= 8 * size);
    } else if (kind == ARRAY) {
      Packed base = type(depth + 1);
      bits = size / base.size() * base.bits();
    } else if (kind == COMPOUND) {
      bits = 0;
      for (long members = parameter(); members > 0; members--) {
        parameter(); // offset
        bits += type(depth + 1).bits();
      }
    }
    filter.require(bits <= 8 * size);
    return new Packed(size, bits);
  }

  private long parameter() throws Defect {
    return filter.parameter(next++);
  }
}
