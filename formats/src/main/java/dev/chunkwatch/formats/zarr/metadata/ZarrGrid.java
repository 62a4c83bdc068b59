package dev.chunkwatch.formats.zarr.metadata;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** An array's chunks. Each has a position, and an index that counts positions in C order. */
public final class ZarrGrid {
  private static final int MAX_DIMENSIONS = 64;

  private final List<GridAxis> axes;

  ZarrGrid(List<GridAxis> axes) throws Defect {
    this.axes = axes;
    if (axes.size() > MAX_DIMENSIONS || cells(0, axes.size()) == SaturatingMath.SATURATED) {
      throw Defect.unverified(
          FindingKind.TOO_LARGE, "it has more than 64 dimensions or 2^63 chunks");
    }
  }

  public static ZarrGrid regular(long[] shape, long[] chunkShape) throws Defect {
    if (shape.length != chunkShape.length) {
      throw MetadataJson.invalid(
          "its shape and its chunk shape differ in their number of dimensions");
    }
    List<GridAxis> axes = new ArrayList<>();
    for (int i = 0; i < shape.length; i++) {
      axes.add(GridAxis.regular(shape[i], chunkShape[i]));
    }
    return new ZarrGrid(axes);
  }

  public int rank() {
    return axes.size();
  }

  public GridAxis axis(int dimension) {
    return axes.get(dimension);
  }

  /** How many chunks there are along each dimension. */
  public List<Long> counts() {
    return axes.stream().map(GridAxis::chunks).toList();
  }

  public boolean isRegular() {
    return axes.stream().allMatch(GridAxis::isRegular);
  }

  public long cells() {
    return cells(0, rank());
  }

  /** How many positions these dimensions have between them. */
  public long cells(int from, int to) {
    long cells = 1;
    for (int i = from; i < to; i++) {
      cells = SaturatingMath.times(cells, axes.get(i).chunks());
    }
    return cells;
  }

  public List<Long> position(long index) {
    Long[] position = new Long[rank()];
    long rest = index;
    for (int i = rank() - 1; i >= 0; i--) {
      position[i] = rest % axes.get(i).chunks();
      rest /= axes.get(i).chunks();
    }
    return List.of(position);
  }

  public long[] chunkShape(List<Long> position) {
    long[] shape = new long[rank()];
    Arrays.setAll(shape, i -> axes.get(i).edge(position.get(i)));
    return shape;
  }

  public List<Finding.Range> region(List<Long> position) {
    return region(position, position);
  }

  private List<Finding.Range> region(List<Long> first, List<Long> last) {
    Finding.Range[] region = new Finding.Range[rank()];
    Arrays.setAll(region, i -> axes.get(i).elements(first.get(i), last.get(i) + 1));
    return List.of(region);
  }

  /** Chunks that together cover a box of elements. */
  public record Box(List<Long> first, long chunks, List<Finding.Range> region) {}

  /** Cuts the indexes from {@code start} up to {@code stop} into the fewest boxes. */
  public List<Box> boxes(long start, long stop) {
    List<Box> boxes = new ArrayList<>();
    for (long at = start; at < stop; ) {
      // Widen the box over whole trailing dimensions, then as far as it goes along the next.
      int dimension = rank() - 1;
      long step = 1;
      while (dimension > 0) {
        long wider = step * axes.get(dimension).chunks();
        if (at % wider != 0 || wider > stop - at) {
          break;
        }
        step = wider;
        dimension--;
      }
      List<Long> first = position(at);
      long room = rank() == 0 ? 1 : axes.get(dimension).chunks() - first.get(dimension);
      long count = step * Math.min(room, (stop - at) / step);
      boxes.add(new Box(first, count, region(first, position(at + count - 1))));
      at += count;
    }
    return boxes;
  }
}
