package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.hdf5.dataset.AbsentChunkFinder;
import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Counts the chunks of one array, which come in the order of its grid, and joins them to boxes. */
public final class RecoveryCounter {
  private static final int MAX_REGIONS = 10_000;

  private final ChunkGrid grid;
  private final Boxes recovered = new Boxes();
  private final Boxes inferred = new Boxes();
  private final Boxes lost = new Boxes();
  private final AbsentChunkFinder gaps;
  private List<Long> first = List.of();
  private List<Long> last = List.of();
  private Boxes running = recovered;

  public RecoveryCounter(ChunkGrid grid) {
    this.grid = grid;
    this.gaps = boxes(lost);
  }

  /** For an array in one piece: the first {@code kept} rows are there, and {@code sure} certain. */
  public static SalvageReport.Array whole(String name, List<Long> shape, long sure, long kept) {
    long all = shape.isEmpty() ? 1 : shape.get(0);
    return new SalvageReport.Array(
        name, shape, rows(shape, 0, sure), rows(shape, sure, kept), rows(shape, kept, all));
  }

  private static SalvageReport.Part rows(List<Long> shape, long start, long stop) {
    if (start == stop || shape.contains(0L)) {
      return new SalvageReport.Part(0, List.of(), 0);
    }
    List<Range> box =
        IntStream.range(0, shape.size())
            .mapToObj(axis -> axis == 0 ? new Range(start, stop) : new Range(0, shape.get(axis)))
            .toList();
    return new SalvageReport.Part(1, List.of(box), 0);
  }

  /** Chunks that are never added are lost. */
  public void add(List<Long> position, Certainty certainty) {
    Boxes boxes = certainty == Certainty.RECOVERED ? recovered : inferred;
    long gapsBefore = lost.count;
    gaps.stored(position);
    if (first.isEmpty() || boxes != running || lost.count != gapsBefore) {
      endRun();
      first = position;
      running = boxes;
    }
    last = position;
    boxes.chunks++;
  }

  public SalvageReport.Array finish(String name) {
    endRun();
    gaps.finish();
    long all = 1;
    for (int axis = 0; axis < grid.shape().size(); axis++) {
      long count = grid.count(axis);
      all = count > 0 && all > Long.MAX_VALUE / count ? Long.MAX_VALUE : all * count;
    }
    lost.chunks = all - recovered.chunks - inferred.chunks;
    return new SalvageReport.Array(
        name, grid.shape(), recovered.part(), inferred.part(), lost.part());
  }

  private void endRun() {
    if (!first.isEmpty()) {
      boxes(running).run(first, last);
    }
  }

  private AbsentChunkFinder boxes(Boxes into) {
    return new AbsentChunkFinder(
        grid, IntStream.range(0, grid.shape().size()).boxed().toList(), into::add);
  }

  private static final class Boxes {
    private final List<List<Range>> regions = new ArrayList<>();
    private long count;
    private long chunks;

    void add(List<Range> box) {
      if (++count <= MAX_REGIONS) {
        regions.add(box);
      }
    }

    SalvageReport.Part part() {
      return new SalvageReport.Part(chunks, regions, count - regions.size());
    }
  }
}
