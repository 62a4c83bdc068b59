package dev.chunkwatch.formats.salvage.hdf5.write;

import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import java.nio.ByteBuffer;

/** Appends variable-length values to new global heap collections (III.E). */
final class HeapWriter {
  private static final int COLLECTION_BYTES = 16_384;

  private final Hdf5File file;
  private final AddressSpace space;
  private final int header;
  private long collection;
  private long next;
  private long end;
  private int count;

  HeapWriter(Hdf5File file, AddressSpace space) {
    this.file = file;
    this.space = space;
    header = (int) Block.padded(8L + file.lengthSize());
  }

  /** Stores the bytes of {@code length} items, and returns the element that points to them. */
  ByteBuffer add(long length, ByteBuffer bytes) {
    long size = header + Block.padded(bytes.remaining());
    // The free space is an object too, so there must be room left for its header.
    if (next + size + header > end) {
      long room = Math.max(COLLECTION_BYTES, size + 2L * header);
      collection =
          space.append(
              new StructureEncoder()
                  .text("GCOL")
                  .u32(1)
                  .number(room, file.lengthSize())
                  .padTo(room));
      next = collection + header;
      end = collection + room;
      count = 0;
    }
    StructureEncoder out = new StructureEncoder().u16(++count).u16(0).u32(0);
    out.number(bytes.remaining(), file.lengthSize()).padTo(header).bytes(bytes).padTo(size);
    space.write(next, out.number(0, 8).number(end - next - size, file.lengthSize()));
    next += size;
    return new StructureEncoder()
        .u32(length)
        .number(collection, file.offsetSize())
        .u32(count)
        .buffer();
  }
}
