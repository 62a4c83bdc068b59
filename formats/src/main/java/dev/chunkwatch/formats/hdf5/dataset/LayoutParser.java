package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.Layout.Index;
import dev.chunkwatch.formats.hdf5.structure.Block;
import java.util.ArrayList;
import java.util.List;

/** Decodes data layout messages (IV.A.2.i). */
final class LayoutParser {
  private static final int COMPACT = 0;
  private static final int CONTIGUOUS = 1;
  private static final int CHUNKED = 2;
  private static final int VIRTUAL = 3;
  private static final int UNFILTERED_EDGES = 0x01;
  private static final int FILTERED_SINGLE = 0x02;

  private LayoutParser() {}

  static Layout parse(Block in) throws Defect {
    int version = in.version(1, 5);
    if (version < 3) {
      return oldest(in);
    }
    int kind = in.u8();
    in.require(kind < VIRTUAL || version >= 4, "has a class that its version does not allow");
    return switch (kind) {
      case COMPACT -> new Layout.Compact(in.take(in.u16()).rest());
      case CONTIGUOUS -> new Layout.Contiguous(in.address(), in.length());
      case CHUNKED -> version == 3 ? inOldTree(in, in.u8()) : indexed(in);
      case VIRTUAL -> new Layout.Virtual(in.address(), in.u32());
      default -> throw in.bad("has an unknown class");
    };
  }

  private static Layout oldest(Block in) throws Defect {
    int dimensions = in.u8();
    int kind = in.u8();
    in.skip(5)
        .require(dimensions > 0 && dimensions <= Dataspace.MAX_RANK + 1, "has an impossible rank");
    return switch (kind) {
      case COMPACT -> new Layout.Compact(in.take(in.skip(4L * dimensions).u32()).rest());
      case CONTIGUOUS -> new Layout.Contiguous(in.address(), Block.UNDEFINED);
      case CHUNKED -> inOldTree(in, dimensions);
      default -> throw in.bad("has an unknown class");
    };
  }

  private static Layout inOldTree(Block in, int dimensions) throws Defect {
    long address = in.address();
    Extent chunk = Extent.parse(in, dimensions, 4);
    return new Layout.Chunked(
        chunk.shape(), chunk.elementSize(), chunk.bytes(), Index.BTREE1, address, true, 0, 0);
  }

  private static Layout indexed(Block in) throws Defect {
    int flags = in.flags(UNFILTERED_EDGES | FILTERED_SINGLE);
    Extent chunk = Extent.parse(in, in.u8(), in.u8());
    Index index =
        switch (in.u8()) {
          case 1 -> Index.SINGLE;
          case 2 -> Index.IMPLICIT;
          case 3 -> Index.FIXED_ARRAY;
          case 4 -> Index.EXTENSIBLE_ARRAY;
          case 5 -> Index.BTREE2;
          default -> throw in.bad("has an unknown chunk index");
        };
    boolean filteredSingle = index == Index.SINGLE && (flags & FILTERED_SINGLE) != 0;
    long size = filteredSingle ? in.length() : chunk.bytes();
    int mask = filteredSingle ? (int) in.u32() : 0;
    // Each index repeats these creation parameters in its own header.
    in.skip(
        switch (index) {
          case FIXED_ARRAY -> 1;
          case EXTENSIBLE_ARRAY -> 5;
          case BTREE2 -> 6;
          case BTREE1, SINGLE, IMPLICIT -> 0;
        });
    boolean edges = (flags & UNFILTERED_EDGES) == 0;
    return new Layout.Chunked(
        chunk.shape(), chunk.elementSize(), chunk.bytes(), index, in.address(), edges, size, mask);
  }

  /** The size of a chunk. The element's size is stored as one more dimension. */
  private record Extent(List<Long> shape, long elementSize, long bytes) {
    static Extent parse(Block in, int dimensions, int width) throws Defect {
      in.require(
          dimensions >= 2 && dimensions <= Dataspace.MAX_RANK + 1 && width >= 1 && width <= 8,
          "has chunks of an impossible rank");
      List<Long> sizes = new ArrayList<>();
      long bytes = 1;
      for (int i = 0; i < dimensions; i++) {
        sizes.add(in.unsigned(width));
        bytes = in.times(bytes, sizes.get(i));
      }
      in.require(bytes > 0, "has empty chunks");
      int rank = dimensions - 1;
      return new Extent(List.copyOf(sizes.subList(0, rank)), sizes.get(rank), bytes);
    }
  }
}
