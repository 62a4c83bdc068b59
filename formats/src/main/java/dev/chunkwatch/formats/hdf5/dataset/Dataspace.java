package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import java.util.ArrayList;
import java.util.List;

/**
 * The shape of a dataset or attribute (IV.A.2.b).
 *
 * @param maxShape how far each dimension may grow, or {@link Block#UNDEFINED} for without limit
 * @param elements how many there are: one in a scalar dataspace and none in a null one
 */
public record Dataspace(List<Long> shape, List<Long> maxShape, long elements) {
  static final int MAX_RANK = 32;
  private static final int SIMPLE = 1;
  private static final int NULL = 2;

  public static Dataspace parse(Block in) throws Defect {
    int version = in.version(1, 2);
    int rank = in.u8();
    boolean hasMaximum = (in.u8() & 1) != 0;
    int kind = version == 1 ? SIMPLE : in.u8();
    in.skip(version == 1 ? 5 : 0);
    in.require(
        rank <= MAX_RANK && kind <= NULL && (kind == SIMPLE || rank == 0),
        "has an impossible rank");
    List<Long> shape = new ArrayList<>();
    for (int i = 0; i < rank; i++) {
      shape.add(in.length());
    }
    long elements = kind == NULL || shape.contains(0L) ? 0 : 1;
    List<Long> maxShape = new ArrayList<>();
    for (long size : shape) {
      long maximum = hasMaximum ? in.lengthOrUnlimited() : size;
      in.require(Long.compareUnsigned(size, maximum) <= 0, "has a size above its maximum");
      maxShape.add(maximum);
      // A sparse chunked dataset may span more elements than a long counts.
      elements = size > 0 && elements > Long.MAX_VALUE / size ? Long.MAX_VALUE : elements * size;
    }
    return new Dataspace(List.copyOf(shape), List.copyOf(maxShape), elements);
  }

  public int rank() {
    return shape.size();
  }
}
