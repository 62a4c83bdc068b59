package dev.chunkwatch.formats.salvage.hdf5.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.salvage.WriteHistory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;

/** Encodes object header messages (IV.A.2), in versions that every HDF5 since 1.8 reads. */
public final class MessageEncoder {
  /** A message's size is a 16-bit number. */
  public static final int MAX_BYTES = 0xffff;

  private static final int ORDER_TRACKED_AND_INDEXED = 0x03;
  private static final int FIRST_NAMED_FILTER = 256;

  private final Hdf5File file;

  public MessageEncoder(Hdf5File file) {
    this.file = file;
  }

  /** A datatype for NumPy's kinds {@code i}, {@code u} and {@code f}. */
  public static ByteBuffer number(char kind, int size, boolean bigEndian) {
    int order = bigEndian ? 1 : 0;
    int bits = 8 * size;
    if (kind != 'f') {
      return new StructureEncoder()
          .u8(0x10)
          .number(order | (kind == 'i' ? 0x08 : 0), 3)
          .u32(size)
          .u16(0)
          .u16(bits)
          .buffer();
    }
    int exponent = size == 4 ? 8 : 11;
    int mantissa = bits - 1 - exponent;
    StructureEncoder out =
        new StructureEncoder().u8(0x11).u8(0x20 | order).u16(bits - 1).u32(size).u16(0).u16(bits);
    return out.u8(mantissa)
        .u8(exponent)
        .u8(0)
        .u8(mantissa)
        .u32((1L << (exponent - 1)) - 1)
        .buffer();
  }

  public HeaderMessage of(MessageType type, StructureEncoder body) {
    return HeaderMessage.of(file, type, 0, body.array());
  }

  public HeaderMessage dataspace(List<Long> shape, List<Long> maxShape) {
    int simple = shape.isEmpty() ? 0 : 1;
    StructureEncoder out = new StructureEncoder().u8(2).u8(shape.size()).u8(simple).u8(simple);
    shape.forEach(size -> out.number(size, file.lengthSize()));
    maxShape.forEach(size -> out.number(size, file.lengthSize()));
    return of(MessageType.DATASPACE, out);
  }

  /** Space is allocated as it is written, and what has none reads as this value. */
  public HeaderMessage fill(ByteBuffer value, boolean chunked) {
    StructureEncoder out = new StructureEncoder().u8(2).u8(chunked ? 3 : 2).u8(2).u8(1);
    return of(MessageType.FILL_VALUE, out.u32(value.remaining()).bytes(value));
  }

  HeaderMessage filters(List<WriteHistory.Filter> filters) {
    StructureEncoder out = new StructureEncoder().u8(2).u8(filters.size());
    for (WriteHistory.Filter filter : filters) {
      out.u16(filter.id()).number(0, filter.id() < FIRST_NAMED_FILTER ? 0 : 2);
      out.u16(filter.flags() & 0xff).u16(filter.clientData().size());
      filter.clientData().forEach(out::u32);
    }
    return of(MessageType.FILTER_PIPELINE, out);
  }

  public HeaderMessage contiguous(long address, long bytes) {
    StructureEncoder out = new StructureEncoder().u8(3).u8(1).number(address, file.offsetSize());
    return of(MessageType.LAYOUT, out.number(bytes, file.lengthSize()));
  }

  public HeaderMessage chunked(long tree, List<Long> chunk, long elementSize) {
    StructureEncoder out =
        new StructureEncoder().u8(3).u8(2).u8(chunk.size() + 1L).number(tree, file.offsetSize());
    chunk.forEach(out::u32);
    return of(MessageType.LAYOUT, out.u32(elementSize));
  }

  /** Says that the links or attributes are all messages of the header, with no heap or index. */
  public HeaderMessage compact(MessageType info, OptionalLong nextOrder) {
    StructureEncoder out =
        new StructureEncoder().u8(0).u8(nextOrder.isPresent() ? ORDER_TRACKED_AND_INDEXED : 0);
    nextOrder.ifPresent(next -> out.number(next, info == MessageType.LINK_INFO ? 8 : 2));
    for (int i = nextOrder.isPresent() ? 3 : 2; i > 0; i--) {
      out.number(Block.UNDEFINED, file.offsetSize());
    }
    return of(info, out);
  }

  public HeaderMessage link(Link link, OptionalLong order) {
    StructureEncoder value = new StructureEncoder();
    int type = 0;
    if (link instanceof Link.Hard hard) {
      value.number(hard.address(), file.offsetSize());
    } else if (link instanceof Link.Soft soft) {
      type = 1;
      value.u16(soft.path().bytes().length()).text(soft.path().bytes());
    } else if (link instanceof Link.External external) {
      type = 64;
      StructureEncoder names =
          new StructureEncoder().u8(0).bytes(UTF_8.encode(external.file())).u8(0);
      names.text(external.path().bytes()).u8(0);
      value.u16(names.size()).bytes(names.buffer());
    }
    // The flags announce a two-byte name length, a type and an encoding.
    StructureEncoder out =
        new StructureEncoder().u8(1).u8(0x19 | (order.isPresent() ? 0x04 : 0)).u8(type);
    order.ifPresent(place -> out.number(place, 8));
    String name = link.name().bytes();
    out.u8(name.chars().allMatch(c -> c < 0x80) ? 0 : 1).u16(name.length()).text(name);
    return of(MessageType.LINK, out.bytes(value.buffer()));
  }

  /** An attribute with one value. */
  public HeaderMessage attribute(
      String name, int order, StructureEncoder type, StructureEncoder value) {
    return attribute(name, order, type, List.of(), value);
  }

  public HeaderMessage attribute(
      String name, int order, StructureEncoder type, List<Long> shape, StructureEncoder value) {
    ByteBuffer space = dataspace(shape, shape).bytes();
    StructureEncoder out =
        new StructureEncoder()
            .u8(2)
            .u8(0)
            .u16(name.length() + 1L)
            .u16(type.size())
            .u16(space.remaining());
    out.text(name).u8(0).bytes(type.buffer()).bytes(space).bytes(value.buffer());
    return HeaderMessage.of(file, MessageType.ATTRIBUTE, order, out.array());
  }
}
