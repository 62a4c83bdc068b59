package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Shuffle;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Reads elements out of decoded bytes, without undoing their shuffle. Offsets are in bytes. */
final class Elements {
  private final byte[] bytes;
  private final int start;
  private final int length;
  private final int size;
  private final Shuffle shuffle;
  private final boolean plain;

  /** Whether each byte of an element lies in a run with the same byte of the next elements. */
  private final boolean inPlanes;

  Elements(ByteBuffer decoded, int size, Shuffle shuffle) {
    this.bytes = decoded.array();
    this.start = decoded.arrayOffset() + decoded.position();
    this.length = decoded.remaining();
    this.size = size;
    this.shuffle = shuffle;
    this.plain = shuffle.isNone();
    this.inPlanes =
        shuffle.unit() == Shuffle.Unit.BYTES
            && shuffle.width() == size
            && length % size == 0
            && (shuffle.block() >= length || shuffle.block() % size == 0);
  }

  /** An element, with its first byte lowest. */
  long at(int offset) {
    int first = offset;
    int step = 1;
    if (inPlanes) {
      int block = blockOf(offset);
      first = block + (offset - block) / size;
      step = lengthOf(block) / size;
    }
    long bits = 0;
    for (int i = 0; i < size; i++) {
      int next = plain || inPlanes ? bytes[start + first + i * step] : byteAt(offset + i);
      bits |= (next & 0xffL) << (Byte.SIZE * i);
    }
    return bits;
  }

  /** Whether {@code count} elements, each {@code stride} bytes after the last, are {@code bits}. */
  boolean allAre(long bits, int offset, int count, int stride) {
    if (stride == size && plain) {
      return at(offset) == bits && repeats(offset, count * size, size);
    }
    if (stride == size && inPlanes) {
      return planesAre(bits, offset, offset + count * size);
    }
    for (int i = 0; i < count; i++) {
      if (at(offset + i * stride) != bits) {
        return false;
      }
      if (stride == size) {
        i += repeatsInBitRows(offset + i * size, count - i);
      }
    }
    return true;
  }

  private boolean planesAre(long bits, int from, int to) {
    for (int at = from; at < to; ) {
      int block = blockOf(at);
      int items = lengthOf(block) / size;
      int first = (at - block) / size;
      int count = Math.min(items - first, (to - at) / size);
      if (at(at) != bits) {
        return false;
      }
      for (int plane = 0; plane < size; plane++) {
        if (!repeats(block + plane * items + first, count, 1)) {
          return false;
        }
      }
      at += count * size;
    }
    return true;
  }

  /** How many elements after this one are seen to equal it by whole bytes of shuffled bits. */
  private int repeatsInBitRows(int offset, int most) {
    if (shuffle.unit() == Shuffle.Unit.BYTES || shuffle.width() != size) {
      return 0;
    }
    int block = blockOf(offset);
    int item = (offset - block) / size;
    int row = shuffledItems(block) / Byte.SIZE;
    int count = Math.min(row - item / Byte.SIZE, most / Byte.SIZE);
    if (item % Byte.SIZE != 0 || count <= 0) {
      return 0;
    }
    for (int bit = 0; bit < size * Byte.SIZE; bit++) {
      int at = block + bit * row + item / Byte.SIZE;
      if ((bytes[start + at] != 0 && bytes[start + at] != -1) || !repeats(at, count, 1)) {
        return 0;
      }
    }
    return count * Byte.SIZE - 1;
  }

  private boolean repeats(int offset, int count, int period) {
    int from = start + offset;
    return Arrays.equals(bytes, from, from + count - period, bytes, from + period, from + count);
  }

  private int byteAt(int offset) {
    int block = blockOf(offset);
    int items = shuffledItems(block);
    int item = (offset - block) / shuffle.width();
    int plane = (offset - block) % shuffle.width();
    if (item >= items) {
      return bytes[start + offset];
    }
    if (shuffle.unit() == Shuffle.Unit.BYTES) {
      return bytes[start + block + plane * items + item];
    }
    int value = 0;
    for (int bit = 0; bit < Byte.SIZE; bit++) {
      int row = start + block + (plane * Byte.SIZE + bit) * (items / Byte.SIZE);
      value |= ((bytes[row + item / Byte.SIZE] >> (item % Byte.SIZE)) & 1) << bit;
    }
    return value;
  }

  private int shuffledItems(int block) {
    int items = lengthOf(block) / shuffle.width();
    return switch (shuffle.unit()) {
      case BYTES -> items;
      case BITS -> items - items % Byte.SIZE;
      case BITS_OF_EVEN_BLOCKS -> items % Byte.SIZE == 0 ? items : 0;
    };
  }

  private int blockOf(int offset) {
    return offset < shuffle.block() ? 0 : offset - offset % shuffle.block();
  }

  private int lengthOf(int block) {
    return Math.min(shuffle.block(), length - block);
  }
}
