package dev.chunkwatch.formats.hdf5.dataset;

import java.nio.ByteBuffer;
import java.util.List;

/** Where a dataset's elements are stored (IV.A.2.i, versions 1 to 5). */
public sealed interface Layout {
  /** In the object header. */
  record Compact(ByteBuffer data) implements Layout {}

  /** In one piece. Versions 1 and 2 leave the size {@link Block#UNDEFINED}. */
  record Contiguous(long address, long size) implements Layout {}

  /** In other datasets, which a global heap object lists. */
  record Virtual(long heap, long index) implements Layout {}

  /**
   * In chunks.
   *
   * @param bytes the size of a chunk before any filter
   * @param address that of the index; for the two kinds that have no structure, of the first chunk
   * @param filtersEdges whether chunks that overhang the dataset's edge are filtered too
   * @param singleSize the stored size of the chunk of a {@link Index#SINGLE} index
   * @param singleMask its filter mask
   */
  record Chunked(
      List<Long> shape,
      long elementSize,
      long bytes,
      Index index,
      long address,
      boolean filtersEdges,
      long singleSize,
      int singleMask)
      implements Layout {}

  /** The ways to find a chunk (appendix C). */
  enum Index {
    BTREE1,
    SINGLE,
    IMPLICIT,
    FIXED_ARRAY,
    EXTENSIBLE_ARRAY,
    BTREE2
  }
}
