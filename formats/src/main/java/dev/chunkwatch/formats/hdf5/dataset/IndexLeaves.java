package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.BTree2;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads a block of a chunk index without the header and the inner nodes that lead to it. */
public final class IndexLeaves {
  /** The library's defaults for an extensible array, and for the pages of either array. */
  private static final int INLINE = 4;

  private static final int FEWEST = 16;
  private static final int FIRST_INDIRECT = 240;
  private static final int PAGE = 1024;
  private static final int OFFSET_BYTES = 4;
  private static final int NODE_BYTES = 2048;

  /**
   * The data blocks that the index block lists store other offsets than those of their elements.
   */
  private static final Map<Long, Long> DIRECT_OFFSETS =
      Map.of(0L, 0L, 48L, 16L, 112L, 48L, 144L, 80L, 368L, 112L, 432L, 176L);

  private final Hdf5File file;
  private final Layout.Chunked layout;
  private final ChunkIndex index;
  private final ChunkGrid grid;
  private final ChunkGrid largest;
  private final boolean filtered;
  private final int entrySize;

  public IndexLeaves(Hdf5File file, Dataset dataset, Layout.Chunked layout) {
    this.file = file;
    this.layout = layout;
    index = new ChunkIndex(file, dataset, layout);
    grid = new ChunkGrid(dataset.space().shape(), layout.shape());
    largest = new ChunkGrid(dataset.space().maxShape(), layout.shape());
    filtered = !dataset.filters().isEmpty();
    int sizeWidth = Math.min(8, 1 + (Block.log2(layout.bytes()) + 8) / 8);
    entrySize = file.offsetSize() + (filtered ? sizeWidth + 4 : 0);
  }

  /** The chunks of the block at an address, which must suit the dataset in every way. */
  public List<StoredChunk> read(long address) throws Defect {
    List<StoredChunk> chunks =
        switch (layout.index()) {
          case BTREE1 -> index.oldLeaf(address);
          case BTREE2 -> newLeaf(address);
          case FIXED_ARRAY -> fixed(address);
          case EXTENSIBLE_ARRAY -> extensible(address);
          case SINGLE, IMPLICIT -> List.of();
        };
    return chunks.stream().allMatch(chunk -> grid.contains(chunk.position())) ? chunks : List.of();
  }

  /** Only its parent has a leaf's count, so this tries each until the checksum holds. */
  private List<StoredChunk> newLeaf(long address) throws Defect {
    int type = filtered ? BTree2.FILTERED_CHUNKS : BTree2.CHUNKS;
    Block start = file.peek(address, 6, "B-tree node").signature("BTLF");
    start.require(start.skip(1).u8() == type, "belongs to another kind of tree");
    long record = entrySize + 8L * grid.shape().size();
    List<StoredChunk> chunks = new ArrayList<>();
    for (long size = 10 + record; chunks.isEmpty() && size <= NODE_BYTES; size += record) {
      Block in = file.peek(address, size, "B-tree node");
      boolean holds = in.checksumHolds();
      for (in.skip(6); holds && in.remaining() >= record; ) {
        chunks.add(index.record(in.take(record)));
      }
    }
    return chunks;
  }

  private List<StoredChunk> fixed(long address) throws Defect {
    Block start = arrayBlock(address, "FADB");
    long count = 1;
    for (int axis = 0; axis < grid.shape().size(); axis++) {
      count = start.times(count, largest.count(axis));
    }
    return elements(address, 0, 0, count);
  }

  private List<StoredChunk> extensible(long address) throws Defect {
    long stored = arrayBlock(address, "EADB").unsigned(OFFSET_BYTES);
    Long direct = DIRECT_OFFSETS.get(stored);
    if (direct != null
        && stored >= FIRST_INDIRECT
        && grid.contains(index.position(INLINE + stored))) {
      // Two blocks store this offset, and nothing tells which this is.
      return List.of();
    }
    long offset = direct != null ? direct : stored;
    return elements(address, OFFSET_BYTES, INLINE + offset, blockElements(offset));
  }

  private static long blockElements(long offset) {
    return (long) FEWEST << ((Block.log2(offset / FEWEST + 1) + 1) / 2);
  }

  private Block arrayBlock(long address, String signature) throws Defect {
    long size = 6L + file.offsetSize() + OFFSET_BYTES;
    Block in = file.peek(address, size, "chunk index block").signature(signature);
    in.require(in.skip(2).address() == layout.address(), "belongs to another array");
    return in;
  }

  private List<StoredChunk> elements(long address, int skipped, long first, long count)
      throws Defect {
    List<StoredChunk> chunks = new ArrayList<>();
    if (count > PAGE) {
      return chunks;
    }
    long start = 6L + file.offsetSize() + skipped;
    Block in = file.readChecked(address, start + count * entrySize + 4, "", "chunk index block");
    in.skip(start);
    for (long i = 0; i < count; i++) {
      Block element = in.take(entrySize);
      long chunk = element.address();
      if (chunk != Block.UNDEFINED) {
        chunks.add(index.entry(index.position(first + i), chunk, element));
      }
    }
    return chunks;
  }
}
