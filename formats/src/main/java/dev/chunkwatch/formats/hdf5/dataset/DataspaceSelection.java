package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A serialised selection (appendix D), reduced to one strided run for each dimension. For points
 * and irregular hyperslabs that run is their bounding box. No runs mean the whole dataset, unless
 * there are no elements either.
 *
 * @param elements how many are selected, or {@link Block#UNDEFINED} for the whole dataset. An
 *     unlimited count or block counts as one.
 */
public record DataspaceSelection(List<Run> runs, long elements) {
  private static final int NONE = 0;
  private static final int POINTS = 1;
  private static final int HYPERSLAB = 2;
  private static final int ALL = 3;
  private static final int REGULAR = 0x01;

  /** The count or the block may be {@link Block#UNDEFINED}, for unlimited. */
  public record Run(long start, long stride, long count, long block) {
    public boolean isUnlimited() {
      return count == Block.UNDEFINED || block == Block.UNDEFINED;
    }

    /** The index after the last, of a run that is not unlimited. */
    public long stop() {
      return start + (count - 1) * stride + block;
    }
  }

  static DataspaceSelection parse(Block in) throws Defect {
    long type = in.u32();
    long version = in.u32();
    if ((type == NONE || type == ALL) && version == 1) {
      in.skip(8);
      return new DataspaceSelection(List.of(), type == NONE ? 0 : Block.UNDEFINED);
    }
    in.require(
        version >= 1 && ((type == POINTS && version <= 2) || (type == HYPERSLAB && version <= 3)),
        "holds a selection of an unknown kind");
    boolean regular = type == HYPERSLAB && version > 1 && (in.u8() & REGULAR) != 0;
    int width;
    if (version == 1 || (type == HYPERSLAB && version == 2)) {
      in.skip(version == 1 ? 8 : 4);
      width = version == 1 ? 4 : 8;
    } else {
      width = in.u8();
    }
    long rank = in.u32();
    in.require(
        rank >= 1 && rank <= Dataspace.MAX_RANK && (width == 2 || width == 4 || width == 8),
        "holds a selection of an impossible size");
    return regular
        ? regular(in, (int) rank, width)
        : bounds(in, (int) rank, width, in.unsigned(width), type == POINTS);
  }

  private static DataspaceSelection regular(Block in, int rank, int width) throws Defect {
    List<Run> runs = new ArrayList<>();
    for (int i = 0; i < rank; i++) {
      runs.add(
          new Run(
              in.unsigned(width),
              in.unsigned(width),
              in.unsignedOrUndefined(width),
              in.unsignedOrUndefined(width)));
    }
    long elements = 1;
    for (Run run : runs) {
      elements *=
          (run.count() == Block.UNDEFINED ? 1 : run.count())
              * (run.block() == Block.UNDEFINED ? 1 : run.block());
    }
    return new DataspaceSelection(List.copyOf(runs), elements);
  }

  private static DataspaceSelection bounds(
      Block in, int rank, int width, long count, boolean points) throws Defect {
    long[] low = new long[rank];
    long[] high = new long[rank];
    long elements = 0;
    in.require(count >= 0, "holds a selection of an impossible size");
    for (long block = 0; block < count; block++) {
      Block firsts = in.take((long) rank * width);
      Block lasts = points ? firsts.rewound() : in.take((long) rank * width);
      long size = 1;
      for (int i = 0; i < rank; i++) {
        long start = firsts.unsigned(width);
        long stop = lasts.unsigned(width) + 1;
        low[i] = block == 0 ? start : Math.min(low[i], start);
        high[i] = Math.max(high[i], stop);
        size *= stop - start;
      }
      elements += size;
    }
    return new DataspaceSelection(
        IntStream.range(0, rank).mapToObj(i -> new Run(low[i], 1, 1, high[i] - low[i])).toList(),
        elements);
  }
}
