package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.ElementType;
import dev.chunkwatch.formats.check.Shuffle;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Reads elements out of decoded bytes, without undoing their shuffle. Offsets are in bytes. */
final class Elements {
  /** Shuffled elements are compared so many at a time, as only one of their bytes may differ. */
  private static final int WINDOW = 1024;

  /**
   * Java compares with vector instructions only after some hundred calls, however long they are.
   */
  private static final int COMPARED_BYTES = 2048;

  private final ElementType type;
  private final byte[] bytes;
  private final int start;
  private final int length;
  private final int size;
  private final Shuffle shuffle;
  private final boolean plain;

  /** Whether each byte of an element lies in a run with the same byte of the next elements. */
  private final boolean inPlanes;

  Elements(ByteBuffer decoded, ElementType type, Shuffle shuffle) {
    this.type = type;
    this.bytes = decoded.array();
    this.start = decoded.arrayOffset() + decoded.position();
    this.length = decoded.remaining();
    this.size = type.size();
    this.shuffle = shuffle;
    this.plain = shuffle.isNone();
    this.inPlanes =
        shuffle.unit() == Shuffle.Unit.BYTES
            && shuffle.width() == size
            && length % size == 0
            && (shuffle.block() >= length || shuffle.block() % size == 0);
  }

  double value(int offset) {
    return type.value(at(offset));
  }

  /** An element, with its first byte lowest. Of a record, it only tells whether all are zero. */
  private long at(int offset) {
    if (!plain) {
      return shuffledAt(offset);
    }
    long bits = 0;
    // A shift wraps around, so the bytes of a longer element fall on each other.
    for (int i = 0; i < size; i++) {
      bits |= (bytes[start + offset + i] & 0xffL) << (Byte.SIZE * i);
    }
    return bits;
  }

  private long shuffledAt(int offset) {
    int block = blockOf(offset);
    int first = block + (offset - block) / size;
    int step = lengthOf(block) / size;
    long bits = 0;
    for (int i = 0; i < size; i++) {
      int next = inPlanes ? bytes[start + first + i * step] : byteAt(offset + i);
      bits |= (next & 0xffL) << (Byte.SIZE * i);
    }
    return bits;
  }

  /**
   * How many of {@code most} elements, each {@code stride} bytes after the last, equal the first
   * without a break. It may count too few, but counts at least the first.
   */
  int repeats(int offset, int most, int stride) {
    if (stride == size && plain) {
      return repeatingBytes(offset, most * size, size) / size;
    }
    if (stride == size && inPlanes) {
      return repeatsInPlanes(offset, Math.min(most, WINDOW));
    }
    int count = stride == size ? repeatsInBitRows(offset, most) : 1;
    long bits = at(offset);
    int stop = stride == size ? 0 : most;
    while (count < stop && at(offset + count * stride) == bits) {
      count++;
    }
    return count;
  }

  private int repeatsInPlanes(int offset, int most) {
    int block = blockOf(offset);
    int items = lengthOf(block) / size;
    int first = (offset - block) / size;
    int count = Math.min(items - first, most);
    for (int plane = size - 1; plane >= 0; plane--) {
      count = repeatingBytes(block + plane * items + first, count, 1);
    }
    return count;
  }

  /** Goes by whole bytes of shuffled bits. */
  private int repeatsInBitRows(int offset, int most) {
    if (shuffle.unit() == Shuffle.Unit.BYTES || shuffle.width() != size) {
      return 1;
    }
    int block = blockOf(offset);
    int item = (offset - block) / size;
    int row = shuffledItems(block) / Byte.SIZE;
    int count = Math.min(Math.min(row - item / Byte.SIZE, most / Byte.SIZE), WINDOW);
    if (item % Byte.SIZE != 0 || count <= 0) {
      return 1;
    }
    for (int bit = size * Byte.SIZE - 1; bit >= 0; bit--) {
      int at = block + bit * row + item / Byte.SIZE;
      if (bytes[start + at] != 0 && bytes[start + at] != -1) {
        return 1;
      }
      count = repeatingBytes(at, count, 1);
    }
    return count * Byte.SIZE;
  }

  /** How many of {@code count} bytes repeat the first {@code period}, which are counted too. */
  private int repeatingBytes(int offset, int count, int period) {
    for (int done = 0; done < count - period; done += COMPARED_BYTES) {
      int from = start + offset + done;
      int to = from + Math.min(COMPARED_BYTES, count - period - done);
      int differs = Arrays.mismatch(bytes, from, to, bytes, from + period, to + period);
      if (differs >= 0) {
        return done + differs + period;
      }
    }
    return count;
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
