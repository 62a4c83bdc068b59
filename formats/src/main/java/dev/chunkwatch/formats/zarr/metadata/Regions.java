package dev.chunkwatch.formats.zarr.metadata;

import dev.chunkwatch.formats.check.Finding;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Boxes of elements. */
public final class Regions {
  private Regions() {}

  /** Moves a box that counts from the corner of {@code outer}, and clips it; null is all of it. */
  public static List<Finding.Range> within(
      List<Finding.Range> outer, @Nullable List<Finding.Range> inner) {
    if (inner == null) {
      return outer;
    }
    List<Finding.Range> moved = new ArrayList<>();
    for (int i = 0; i < outer.size(); i++) {
      long start = outer.get(i).start();
      long length = outer.get(i).stop() - start;
      moved.add(
          new Finding.Range(
              start + Math.min(inner.get(i).start(), length),
              start + Math.min(inner.get(i).stop(), length)));
    }
    return moved;
  }

  public static boolean isEmpty(List<Finding.Range> region) {
    return region.stream().anyMatch(range -> range.start() == range.stop());
  }
}
