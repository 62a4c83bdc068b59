package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * Turns what {@code H5Tencode} gives into the datatype message (IV.A.2.d) that a file has. They
 * differ where a variable-length value is a pointer in memory, and a length and a heap ID on disk.
 */
final class StoredTypeEncoder {
  private static final int PREFIX = 2;
  private static final int MAX_DEPTH = 64;

  /** A length, an address of 8 bytes and an index. */
  private static final int HEAP_VALUE_BYTES = 16;

  private record Type(long oldSize, long size, ByteBuffer message) {}

  private record Member(ByteBuffer name, long offset, ByteBuffer dimensions, Type type) {}

  private final ByteBuffer in;

  private StoredTypeEncoder(ByteBuffer encoded) {
    in = encoded.slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  /**
   * Keeps the prefix. A type that cannot be read is returned as it is, for its parser to refuse.
   */
  static ByteBuffer of(ByteBuffer encoded) {
    try {
      StoredTypeEncoder encoder = new StoredTypeEncoder(encoded);
      return new StructureEncoder()
          .bytes(encoder.take(PREFIX))
          .bytes(encoder.next(0).message())
          .buffer();
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      return encoded;
    }
  }

  private Type next(int depth) {
    int head = in.getInt();
    int version = (head >> 4) & 0x0f;
    int count = (head >> 8) & 0xffff;
    long oldSize = Integer.toUnsignedLong(in.getInt());
    if (depth > MAX_DEPTH || oldSize == 0) {
      throw new IllegalArgumentException("not a datatype");
    }
    long size = oldSize;
    StructureEncoder body = new StructureEncoder();
    switch (head & 0x0f) {
      case 0, 4 -> body.bytes(take(4)); // integer, bit field
      case 1 -> body.bytes(take(12)); // floating point
      case 2 -> body.bytes(take(2)); // time
      case 3, 7 -> {} // string, reference
      case 5 -> body.bytes(take(count & 0xff)); // opaque
      case 6 -> size = compound(version, count, oldSize, depth, body);
      case 8 -> { // enumeration
        body.bytes(next(depth + 1).message());
        for (int i = 0; i < count; i++) {
          body.bytes(name(version));
        }
        body.bytes(take(count * oldSize));
      }
      case 9 -> { // variable length
        body.bytes(next(depth + 1).message());
        size = HEAP_VALUE_BYTES;
      }
      case 10 -> { // array
        int rank = in.get() & 0xff;
        body.u8(rank).bytes(take(version < 3 ? 3 + 8L * rank : 4L * rank));
        Type base = next(depth + 1);
        body.bytes(base.message());
        size = oldSize / base.oldSize() * base.size();
      }
      default -> body.bytes(next(depth + 1).message()); // complex
    }
    return new Type(
        oldSize, size, new StructureEncoder().u32(head).u32(size).bytes(body.buffer()).buffer());
  }

  /** Each member moves by as much as those that lie before it have grown. Returns the new size. */
  private long compound(int version, int count, long oldSize, int depth, StructureEncoder body) {
    List<Member> members = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      members.add(
          new Member(
              name(version),
              number(offsetWidth(version, oldSize)),
              take(version == 1 ? 28 : 0),
              next(depth + 1)));
    }
    List<Member> grown =
        members.stream().filter(it -> it.type().size() != it.type().oldSize()).toList();
    long size = oldSize + growthBefore(grown, oldSize);
    for (Member member : members) {
      body.bytes(member.name())
          .number(
              member.offset() + growthBefore(grown, member.offset()), offsetWidth(version, size))
          .bytes(member.dimensions())
          .bytes(member.type().message());
    }
    return size;
  }

  private static long growthBefore(List<Member> grown, long offset) {
    return grown.stream()
        .filter(it -> it.offset() < offset)
        .mapToLong(it -> it.type().size() - it.type().oldSize())
        .sum();
  }

  private static int offsetWidth(int version, long size) {
    return version < 3 ? 4 : Block.widthFor(size);
  }

  private long number(int width) {
    long value = 0;
    for (int i = 0; i < width; i++) {
      value |= (in.get() & 0xffL) << (8 * i);
    }
    return value;
  }

  private ByteBuffer name(int version) {
    int length = 0;
    while (length < in.remaining() && in.get(in.position() + length) != 0) {
      length++;
    }
    return take(version < 3 ? Block.padded(length + 1L) : length + 1L);
  }

  private ByteBuffer take(long count) {
    if (count > in.remaining()) {
      throw new BufferUnderflowException();
    }
    ByteBuffer part = in.slice(in.position(), (int) count);
    in.position(in.position() + (int) count);
    return part;
  }
}
