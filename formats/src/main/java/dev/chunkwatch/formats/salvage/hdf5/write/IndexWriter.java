package dev.chunkwatch.formats.salvage.hdf5.write;

import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Writes a version 1 B-tree (III.A.1) of chunks that come in order, holding a node per level. */
final class IndexWriter {
  private final AddressSpace space;
  private final Hdf5File file;
  private final List<Long> chunk;
  private final long elementSize;
  private final int capacity;
  private final List<Level> levels = new ArrayList<>();
  private List<Long> last = List.of();

  IndexWriter(AddressSpace space, Hdf5File file, List<Long> chunk, long elementSize) {
    this.space = space;
    this.file = file;
    this.chunk = chunk;
    this.elementSize = elementSize;
    this.capacity = 2 * file.ranks().chunk();
  }

  void add(Claim claim) {
    last = claim.position();
    add(0, key(claim.size(), claim.mask(), last, 0), space.keep(claim.offset(), claim.size()));
  }

  /** The address of the root, which an empty tree does not have. */
  long finish() {
    for (int height = 0; height < levels.size(); height++) {
      Level level = levels.get(height);
      write(height, key(0, 0, last, 1), Block.UNDEFINED);
      if (height == levels.size() - 1) {
        return level.address;
      }
      add(height + 1, level.firstKey, level.address);
    }
    return Block.UNDEFINED;
  }

  private void add(int height, ByteBuffer key, long child) {
    if (height == levels.size()) {
      levels.add(new Level(space.allocate(nodeSize()), Block.UNDEFINED, key));
    } else if (levels.get(height).count == capacity) {
      Level full = levels.get(height);
      long right = space.allocate(nodeSize());
      write(height, key, right);
      levels.set(height, new Level(right, full.address, key));
      add(height + 1, full.firstKey, full.address);
    }
    Level level = levels.get(height);
    level.entries.bytes(key).number(child, file.offsetSize());
    level.count++;
  }

  private void write(int height, ByteBuffer endKey, long right) {
    Level level = levels.get(height);
    StructureEncoder node = new StructureEncoder().text("TREE").u8(1).u8(height).u16(level.count);
    node.number(level.left, file.offsetSize()).number(right, file.offsetSize());
    space.write(level.address, node.bytes(level.entries.buffer()).bytes(endKey).padTo(nodeSize()));
  }

  private ByteBuffer key(long size, int mask, List<Long> position, int beyond) {
    StructureEncoder key = new StructureEncoder().u32(size).u32(mask);
    for (int axis = 0; axis < chunk.size(); axis++) {
      key.number((position.get(axis) + beyond) * chunk.get(axis), 8);
    }
    return key.number(beyond * elementSize, 8).buffer();
  }

  private long nodeSize() {
    return 8 + (2L + capacity) * file.offsetSize() + (capacity + 1L) * (16 + 8L * chunk.size());
  }

  /** The node that is being filled. */
  private static final class Level {
    final long address;
    final long left;
    final ByteBuffer firstKey;
    final StructureEncoder entries = new StructureEncoder();
    int count;

    Level(long address, long left, ByteBuffer firstKey) {
      this.address = address;
      this.left = left;
      this.firstKey = firstKey;
    }
  }
}
