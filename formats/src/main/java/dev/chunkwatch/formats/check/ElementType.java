package dev.chunkwatch.formats.check;

import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * The type of an array's elements.
 *
 * @param kind as NumPy names it: {@code i}, {@code u} or {@code f} for plain numbers, and {@code V}
 *     for records, which include complex numbers
 */
public record ElementType(char kind, int size, boolean bigEndian) {
  private static final int MAX_RECORD = 4096;

  /** A record's value is 0 if all of its bytes are, and otherwise 1. Empty for a large one. */
  public static Optional<ElementType> ofRecord(long size) {
    return size > 0 && size <= MAX_RECORD
        ? Optional.of(new ElementType('V', (int) size, false))
        : Optional.empty();
  }

  /** Empty unless the size is a usual one for the kind. */
  public static Optional<ElementType> of(char kind, long size, boolean bigEndian) {
    boolean usual = size == 8 || size == 4 || size == 2 || (size == 1 && kind != 'f');
    return usual && "iuf".indexOf(kind) >= 0
        ? Optional.of(new ElementType(kind, (int) size, bigEndian))
        : Optional.empty();
  }

  public boolean isFloat() {
    return kind == 'f';
  }

  public boolean isRecord() {
    return kind == 'V';
  }

  public boolean isInteger() {
    return !isFloat() && !isRecord();
  }

  /** The value of an element whose first stored byte is the lowest of {@code stored}. */
  public double value(long stored) {
    if (isRecord()) {
      return stored == 0 ? 0 : 1;
    }
    int unused = Long.SIZE - Byte.SIZE * size;
    long bits = bigEndian ? Long.reverseBytes(stored) >>> unused : stored;
    if (!isFloat()) {
      return (double) (kind == 'i' ? (bits << unused) >> unused : bits);
    }
    return switch (size) {
      case 8 -> Double.longBitsToDouble(bits);
      case 4 -> Float.intBitsToFloat((int) bits);
      default -> half((int) bits);
    };
  }

  /** The value of the element at a buffer's position, or zero if there is none. */
  public double value(ByteBuffer element) {
    long stored = 0;
    for (int i = 0; i < size && element.remaining() >= size; i++) {
      stored |= (element.get(element.position() + i) & 0xffL) << (Byte.SIZE * i);
    }
    return value(stored);
  }

  private static double half(int bits) {
    int exponent = (bits >> 10) & 0x1f;
    int fraction = bits & 0x3ff;
    double magnitude =
        switch (exponent) {
          case 0 -> Math.scalb((double) fraction, -24);
          case 0x1f -> fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
          default -> Math.scalb(fraction + 1024.0, exponent - 25);
        };
    return (bits & 0x8000) == 0 ? magnitude : -magnitude;
  }
}
