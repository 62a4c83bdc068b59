package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.List;

/** How a dataset's shape divides into chunks. */
public record ChunkGrid(List<Long> shape, List<Long> chunk) {
  public long count(int axis) {
    long size = shape.get(axis);
    return size == 0 ? 0 : (size - 1) / chunk.get(axis) + 1;
  }

  public boolean contains(List<Long> position) {
    for (int axis = 0; axis < shape.size(); axis++) {
      if (Long.compareUnsigned(position.get(axis), count(axis)) >= 0) {
        return false;
      }
    }
    return true;
  }

  /** Whether a chunk starts inside the dataset or exactly at its edge. */
  public boolean touches(List<Long> position) {
    for (int axis = 0; axis < shape.size(); axis++) {
      if (Long.compareUnsigned(position.get(axis), shape.get(axis) / chunk.get(axis)) > 0) {
        return false;
      }
    }
    return true;
  }

  /** Whether a chunk reaches past the dataset's edge. */
  public boolean overhangs(List<Long> position) {
    for (int axis = 0; axis < shape.size(); axis++) {
      if (position.get(axis) >= shape.get(axis) / chunk.get(axis)) {
        return true;
      }
    }
    return false;
  }

  public List<Range> region(List<Long> position) {
    Range[] region = new Range[shape.size()];
    for (int axis = 0; axis < region.length; axis++) {
      region[axis] = elements(axis, position.get(axis), position.get(axis) + 1);
    }
    return List.of(region);
  }

  /** The elements of the chunks from {@code first} up to, but not including, {@code end}. */
  Range elements(int axis, long first, long end) {
    long step = chunk.get(axis);
    return new Range(first * step, end >= count(axis) ? shape.get(axis) : end * step);
  }
}
