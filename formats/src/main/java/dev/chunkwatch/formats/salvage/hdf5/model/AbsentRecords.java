package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.salvage.SalvageReport;
import java.util.ArrayList;
import java.util.List;

/**
 * The last records of a dataset, which the file does not hold although a chunk may reach into them.
 *
 * @param shown whether the library still shows them, as it does if other variables have them
 */
public record AbsentRecords(long start, long stop, boolean shown) {
  /** Reports them as lost. A chunk that holds some records and lacks others counts twice. */
  public SalvageReport.Array addTo(SalvageReport.Array array, int axis, List<Long> chunk) {
    if (start >= stop || array.shape().stream().skip(axis + 1L).anyMatch(size -> size == 0)) {
      return array;
    }
    List<Range> box = new ArrayList<>();
    long across = 1;
    for (int i = 0; i < chunk.size(); i++) {
      box.add(i == axis ? new Range(start, stop) : new Range(0, array.shape().get(i)));
      across *= i == axis ? 1 : chunksIn(array.shape().get(i), chunk.get(i));
    }
    long width = chunk.get(axis);
    long rows =
        chunksIn(stop, width)
            - chunksIn(array.shape().get(axis), width)
            + Long.signum(start % width);
    List<List<Range>> lost = new ArrayList<>(before(array.lost(), axis).regions());
    lost.add(box);
    List<Long> shape = new ArrayList<>(array.shape());
    if (shown) {
      shape.set(axis, stop);
    }
    return new SalvageReport.Array(
        array.name(),
        shape,
        before(array.recovered(), axis),
        before(array.inferred(), axis),
        new SalvageReport.Part(
            Math.max(1, array.lost().chunks() + rows * across),
            lost,
            array.lost().regionsLeftOut()));
  }

  private static long chunksIn(long size, long width) {
    return (size + width - 1) / width;
  }

  private SalvageReport.Part before(SalvageReport.Part part, int axis) {
    List<List<Range>> regions = new ArrayList<>();
    for (List<Range> region : part.regions()) {
      Range rows = region.get(axis);
      if (rows.start() < start) {
        List<Range> box = new ArrayList<>(region);
        box.set(axis, new Range(rows.start(), Math.min(rows.stop(), start)));
        regions.add(box);
      }
    }
    return new SalvageReport.Part(
        regions.isEmpty() ? 0 : part.chunks(), regions, part.regionsLeftOut());
  }
}
