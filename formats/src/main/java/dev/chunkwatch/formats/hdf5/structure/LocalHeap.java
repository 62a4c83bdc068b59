package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The names of an old-style group's links, or of a dataset's external files (III.D). */
public final class LocalHeap {
  private static final long END_OF_LIST = 1;
  private static final long MAX_NAME_BYTES = 1 << 20;

  /** Small, since names lie in the order of their making and are read in that of the alphabet. */
  private static final int SPAN = 512;

  private static final int MAX_FREE_BLOCKS = 1 << 12;

  private final StructureWindow data;
  private final NavigableMap<Long, Long> freeBlocks;

  private LocalHeap(StructureWindow data, NavigableMap<Long, Long> freeBlocks) {
    this.freeBlocks = freeBlocks;
    this.data = data;
  }

  public static LocalHeap read(Hdf5File file, long address) throws Defect {
    long freeBlock = 2L * file.lengthSize();
    Block in = file.read(address, 8 + freeBlock + file.offsetSize(), "local heap");
    in.signature("HEAP").version(0, 0);
    long size = in.skip(3).length();
    long free = in.lengthOrUnlimited();
    StructureWindow data = new StructureWindow(file, in.address(), size, SPAN, "local heap data");
    NavigableMap<Long, Long> freeBlocks = new TreeMap<>();
    for (long room = size; free != END_OF_LIST && free != Block.UNDEFINED; ) {
      Block block = data.at(free, freeBlock);
      long next = block.lengthOrUnlimited();
      long length = block.length();
      room -= freeBlock;
      in.require(next != 0 && room >= 0 && length <= size - free, "has a broken free list");
      if (freeBlocks.size() < MAX_FREE_BLOCKS) {
        freeBlocks.put(free, length);
      }
      free = next;
    }
    return new LocalHeap(data, freeBlocks);
  }

  /** Whether an offset is in free space, as that of a name is if the heap was written before it. */
  public boolean isFree(long offset) {
    Map.Entry<Long, Long> block = freeBlocks.floorEntry(offset);
    return block != null && offset - block.getKey() < block.getValue();
  }

  public StoredName name(long offset) throws Defect {
    long max = Math.max(1, Math.min(MAX_NAME_BYTES, data.size() - offset));
    Block in = data.at(offset, Math.min(64, max));
    while (in.nameLength() < 0 && in.remaining() < max) {
      in = data.at(offset, Math.min(max, 2L * in.remaining()));
    }
    return in.terminatedName();
  }
}
