package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A serialised selection (appendix D), reduced to one strided run for each dimension. For points
 * and irregular hyperslabs that run is their bounding box. No runs mean the whole dataset.
 */
public record Selection(List<Run> runs) {
  private static final int NONE = 0;
  private static final int POINTS = 1;
  private static final int HYPERSLAB = 2;
  private static final int ALL = 3;
  private static final int REGULAR = 0x01;

  /** The count or the block may be {@link Block#UNDEFINED}, for unlimited. */
  public record Run(long start, long stride, long count, long block) {}

  static Selection parse(Block in) throws Defect {
    long type = in.u32();
    long version = in.u32();
    if ((type == NONE || type == ALL) && version == 1) {
      in.skip(8);
      return new Selection(List.of());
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
        : bounds(in, (int) rank, width, in.times(in.unsigned(width), type == POINTS ? 1 : 2));
  }

  private static Selection regular(Block in, int rank, int width) throws Defect {
    List<Run> runs = new ArrayList<>();
    for (int i = 0; i < rank; i++) {
      runs.add(
          new Run(
              in.unsigned(width),
              in.unsigned(width),
              in.unsignedOrUndefined(width),
              in.unsignedOrUndefined(width)));
    }
    return new Selection(List.copyOf(runs));
  }

  private static Selection bounds(Block in, int rank, int width, long corners) throws Defect {
    long[] low = new long[rank];
    long[] high = new long[rank];
    for (long corner = 0; corner < corners; corner++) {
      for (int i = 0; i < rank; i++) {
        long coordinate = in.unsigned(width);
        low[i] = corner == 0 ? coordinate : Math.min(low[i], coordinate);
        high[i] = Math.max(high[i], coordinate + 1);
      }
    }
    return new Selection(
        IntStream.range(0, rank).mapToObj(i -> new Run(low[i], 1, 1, high[i] - low[i])).toList());
  }
}
