package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** A version 2 B-tree (III.A.2). Its records are handed on undecoded, in order. */
public final class BTree2 {
  static final int HUGE_OBJECTS = 1;
  public static final int LINK_NAMES = 5;
  public static final int LINK_ORDER = 6;
  static final int SHARED_MESSAGES = 7;
  public static final int ATTRIBUTE_NAMES = 8;
  public static final int ATTRIBUTE_ORDER = 9;
  public static final int CHUNKS = 10;
  public static final int FILTERED_CHUNKS = 11;

  /** Signature, version, type and checksum. */
  private static final int OVERHEAD = 10;

  private static final int MAX_DEPTH = 64;

  /** Says whether a record comes before (negative) or after (positive) those that are wanted. */
  public interface Search {
    int compare(Block record) throws Defect;
  }

  private final Hdf5File file;
  private final int type;
  private final long nodeSize;
  private final int recordSize;
  private final int depth;
  private final long root;
  private final int rootRecords;
  private final int countWidth;

  /** The size of a child pointer in a node of each depth. */
  private final int[] pointerSize;

  private BTree2(Hdf5File file, Block in, int type) throws Defect {
    this.file = file;
    this.type = type;
    in.version(0, 0);
    in.require(in.u8() == type, "belongs to another kind of tree");
    nodeSize = in.u32();
    recordSize = in.u16();
    depth = in.u16();
    root = in.skip(2).address();
    rootRecords = in.u16();
    in.require(
        recordSize > 0 && nodeSize >= OVERHEAD + recordSize && depth <= MAX_DEPTH,
        "has impossible sizes");

    long maxBelow = (nodeSize - OVERHEAD) / recordSize;
    countWidth = Block.widthFor(maxBelow);
    pointerSize = new int[depth + 1];
    for (int d = 1; d <= depth; d++) {
      pointerSize[d] = file.offsetSize() + countWidth + (d > 1 ? Block.widthFor(maxBelow) : 0);
      long max = (nodeSize - OVERHEAD - pointerSize[d]) / (recordSize + pointerSize[d]);
      maxBelow = (max + 1) * maxBelow + max;
    }
  }

  public static BTree2 read(Hdf5File file, long address, int type) throws Defect {
    long size = 22L + file.offsetSize() + file.lengthSize();
    return new BTree2(file, file.readChecked(address, size, "BTHD", "B-tree header"), type);
  }

  public void forEach(ItemVisitor<Block> visitor, Consumer<Defect> lost) {
    forEach(record -> 0, visitor, lost);
  }

  /** Visits the records for which {@code search} gives zero, and reads no node without need. */
  public void forEach(Search search, ItemVisitor<Block> visitor, Consumer<Defect> lost) {
    if (root != Block.UNDEFINED && rootRecords > 0) {
      new Walk(search, visitor, lost).descend(root, rootRecords, depth);
    }
  }

  private final class Walk {
    private final Search search;
    private final ItemVisitor<Block> visitor;
    private final Consumer<Defect> lost;
    private final Set<Long> seen = new HashSet<>();

    Walk(Search search, ItemVisitor<Block> visitor, Consumer<Defect> lost) {
      this.search = search;
      this.visitor = visitor;
      this.lost = lost;
    }

    void descend(long address, long count, int level) {
      try {
        long size = OVERHEAD + count * recordSize + (count + 1) * pointerSize[level];
        Block in = file.readChecked(address, size, level == 0 ? "BTLF" : "BTIN", "B-tree node");
        in.version(0, 0);
        in.require(in.u8() == type && size <= nodeSize, "does not fit its tree");
        in.require(seen.add(address), "is reached twice");
        Block records = in.take(count * recordSize);
        for (long i = 0; i <= count; i++) {
          Block record = records.take(i < count ? recordSize : 0);
          int order = i < count ? search.compare(record.rewound()) : 1;
          Block pointer = in.take(pointerSize[level]);
          if (level > 0 && order >= 0) {
            descend(pointer.address(), pointer.unsigned(countWidth), level - 1);
          }
          if (order > 0) {
            return;
          }
          if (order == 0) {
            visit(record);
          }
        }
      } catch (Defect e) {
        lost.accept(e);
      }
    }

    private void visit(Block record) {
      try {
        visitor.visit(record);
      } catch (Defect e) {
        lost.accept(e);
      }
    }
  }
}
