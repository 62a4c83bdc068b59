package dev.chunkwatch.formats.salvage.hdf5.model;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/**
 * An integer or floating-point type of a usual size.
 *
 * @param kind as NumPy names it: {@code i}, {@code u} or {@code f}
 */
public record NumberType(char kind, int size, boolean bigEndian) {
  /** Reads a datatype message. */
  public static Optional<NumberType> of(ByteBuffer message) {
    ByteBuffer in = message.slice().order(ByteOrder.LITTLE_ENDIAN);
    int typeClass = in.get(0) & 0x0f;
    int size = in.getInt(4);
    boolean usual = size == 4 || size == 8 || (typeClass == 0 && (size == 1 || size == 2));
    char kind = typeClass == 1 ? 'f' : (in.get(1) & 0x08) != 0 ? 'i' : 'u';
    return typeClass <= 1 && usual
        ? Optional.of(new NumberType(kind, size, (in.get(1) & 1) != 0))
        : Optional.empty();
  }

  public double read(ByteBuffer values, int at) {
    long bits = bits(values, at);
    if (kind == 'f') {
      return size == 4 ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
    }
    return (double) bits;
  }

  /** An element with all its digits. */
  public String text(ByteBuffer element) {
    return switch (kind) {
      case 'f' -> Double.toString(read(element, 0));
      case 'u' -> Long.toUnsignedString(bits(element, 0));
      default -> Long.toString(bits(element, 0));
    };
  }

  private long bits(ByteBuffer values, int at) {
    long bits = 0;
    for (int i = 0; i < size; i++) {
      bits = (bits << 8) | (values.get(at + (bigEndian ? i : size - 1 - i)) & 0xff);
    }
    int unused = kind == 'i' ? 64 - 8 * size : 0;
    return (bits << unused) >> unused;
  }

  /** One element with these bits. */
  public ByteBuffer element(long bits) {
    long ordered = bigEndian ? Long.reverseBytes(bits) >>> (64 - 8 * size) : bits;
    return new StructureEncoder().number(ordered, size).buffer();
  }

  public ByteBuffer encoded() {
    return MessageEncoder.number(kind, size, bigEndian);
  }
}
