package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.salvage.WriteHistory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Relates object headers to datasets as a history or a sibling describes them. */
record DescribedDatasets(Hdf5File file, MessageEncoder messages) {
  /** The bytes that {@code H5Tencode} puts before a datatype message. */
  private static final int TYPE_PREFIX = 2;

  boolean hasType(ObjectHeader header, ByteBuffer encoded) {
    try {
      ByteBuffer own = header.encoded(file, MessageType.DATATYPE).slice();
      int size = encoded.remaining() - TYPE_PREFIX;
      // An old header pads its messages.
      return size > 0
          && size <= own.limit()
          && own.slice(0, size).equals(encoded.slice().slice(TYPE_PREFIX, size));
    } catch (Defect e) {
      return false;
    }
  }

  ObjectHeader headerOf(WriteHistory.Dataset layout) throws Defect {
    ByteBuffer encoded = layout.type().slice();
    StructureEncoder type =
        new StructureEncoder().bytes(encoded.position(Math.min(TYPE_PREFIX, encoded.limit())));
    boolean chunked = layout.storage() == WriteHistory.Storage.CHUNKED;
    List<HeaderMessage> parts = new ArrayList<>();
    parts.add(messages.of(MessageType.DATATYPE, type));
    long size = Datatype.of(file, new ObjectHeader(0, parts)).size();
    parts.add(messages.dataspace(layout.shape(), layout.maxShape()));
    parts.add(messages.fill(layout.fill(), chunked));
    if (!layout.filters().isEmpty()) {
      parts.add(messages.filters(layout.filters()));
    }
    parts.add(
        chunked
            ? messages.chunked(Block.UNDEFINED, layout.chunk(), size)
            : messages.contiguous(
                Block.UNDEFINED, layout.shape().stream().reduce(size, (a, b) -> a * b)));
    return new ObjectHeader(Block.UNDEFINED, parts);
  }
}
