package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.Dataspace;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.DatatypeParser;
import dev.chunkwatch.formats.hdf5.structure.BTree2;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.FractalHeap;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A small named value of an object (IV.A.2.m).
 *
 * @param order its place in the order of creation, where that is tracked
 * @param encoded the whole message
 */
public record Attribute(
    StoredName name,
    Datatype type,
    Dataspace space,
    ByteBuffer data,
    int order,
    ByteBuffer encoded) {
  private static final int SHARED_TYPE = 0x01;
  private static final int SHARED_SPACE = 0x02;

  /** Visits every attribute of an object that can still be reached. */
  public static void forEach(
      Hdf5File file, ObjectHeader header, Consumer<Attribute> visitor, Consumer<Defect> lost)
      throws Defect {
    for (HeaderMessage message : header.all(MessageType.ATTRIBUTE)) {
      try {
        visitor.accept(parse(file, message.body(file), message.order()));
      } catch (Defect e) {
        lost.accept(e);
      }
    }
    if (header.has(MessageType.ATTRIBUTE_INFO)) {
      Block info = header.body(file, MessageType.ATTRIBUTE_INFO);
      Optional<DenseStorage> dense = DenseStorage.read(file, info, BTree2.ATTRIBUTE_NAMES, lost);
      if (dense.isPresent()) {
        FractalHeap heap = dense.get().heap();
        dense.get().names().forEach(record -> visitor.accept(indexed(file, heap, record)), lost);
        dense.get().readOrderIndex(file, BTree2.ATTRIBUTE_ORDER, lost);
      }
    }
  }

  private static Attribute indexed(Hdf5File file, FractalHeap heap, Block record) throws Defect {
    Block id = record.take(8);
    boolean shared = (record.u8() & HeaderMessage.SHARED) != 0;
    Block body = shared ? file.shared().fromHeap(MessageType.ATTRIBUTE, id) : heap.object(id);
    Attribute attribute = parse(file, body, (int) record.u32());
    record.require(
        attribute.name().hash() == (int) record.u32(), "files an attribute under another name");
    return attribute;
  }

  private static Attribute parse(Hdf5File file, Block in, int order) throws Defect {
    ByteBuffer encoded = in.rest();
    int version = in.version(1, 3);
    int flags = version == 1 ? 0 : in.flags(SHARED_TYPE | SHARED_SPACE);
    in.skip(version == 1 ? 1 : 0);
    int nameSize = in.u16();
    int typeSize = in.u16();
    int spaceSize = in.u16();
    in.skip(version == 3 ? 1 : 0);
    StoredName name = field(in, nameSize, version).terminatedName();
    in.require(nameSize > 1 && name.bytes().length() == nameSize - 1, "has a broken name");
    Block typeField = field(in, typeSize, version);
    Block spaceField = field(in, spaceSize, version);
    if ((flags & SHARED_TYPE) != 0) {
      typeField = file.shared().resolve(file, MessageType.DATATYPE, typeField);
    }
    if ((flags & SHARED_SPACE) != 0) {
      spaceField = file.shared().resolve(file, MessageType.DATASPACE, spaceField);
    }
    Datatype type = DatatypeParser.parse(file, typeField);
    Dataspace space = Dataspace.parse(spaceField);
    Block data = in.take(in.times(space.elements(), type.size()));
    return new Attribute(name, type, space, data.rest(), order, encoded);
  }

  private static Block field(Block in, int size, int version) throws Defect {
    return in.take(version == 1 ? Block.padded(size) : size).take(size);
  }
}
