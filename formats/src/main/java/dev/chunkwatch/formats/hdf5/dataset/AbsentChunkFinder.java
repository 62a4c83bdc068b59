package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Works out what an index leaves out, from the chunks that it lists in order. The time taken does
 * not depend on the size of a gap.
 */
public final class AbsentChunkFinder {
  private final ChunkGrid grid;
  private final List<Integer> axes;
  private final long[] counts;
  private final Consumer<List<Range>> gap;

  /** The chunk that would come next if none were left out, by the index's order of axes. */
  private long[] expected;

  /** Each gap goes to {@code gap} as a few boxes of elements. */
  public AbsentChunkFinder(ChunkGrid grid, List<Integer> axes, Consumer<List<Range>> gap) {
    this.grid = grid;
    this.axes = axes;
    this.counts = axes.stream().mapToLong(grid::count).toArray();
    this.gap = gap;
    this.expected = new long[counts.length];
  }

  /** Takes the next stored chunk; false if it is not after the last. */
  public boolean stored(List<Long> position) {
    long[] at = new long[counts.length];
    Arrays.setAll(at, i -> position.get(axes.get(i)));
    int order = Arrays.compare(expected, at);
    if (order > 0) {
      return false;
    }
    if (order < 0) {
      between(expected, at);
    }
    expected = at;
    advance(expected, counts.length - 1);
    return true;
  }

  /** Reports the chunks from {@code first} to {@code last} inclusive, as if they were a gap. */
  public void run(List<Long> first, List<Long> last) {
    long[] end = axes.stream().mapToLong(last::get).toArray();
    advance(end, counts.length - 1);
    between(axes.stream().mapToLong(first::get).toArray(), end);
  }

  public void finish() {
    long[] end = new long[counts.length];
    end[0] = counts[0];
    if (Arrays.stream(counts).allMatch(count -> count > 0) && expected[0] < counts[0]) {
      between(expected, end);
    }
  }

  /** Fills up the rows that {@code from} has begun, then goes down to {@code to}. */
  private void between(long[] from, long[] to) {
    for (int level = counts.length - 1; level > 0; level--) {
      if (from[level] > 0 && !Arrays.equals(from, 0, level, to, 0, level)) {
        box(from, level, counts[level]);
        from[level] = 0;
        advance(from, level - 1);
      }
    }
    for (int level = 0; level < counts.length; level++) {
      if (from[level] < to[level]) {
        box(from, level, to[level]);
        from[level] = to[level];
      }
    }
  }

  private void advance(long[] position, int level) {
    while (++position[level] == counts[level] && level > 0) {
      position[level--] = 0;
    }
  }

  /** One chunk wide above {@code level}, up to {@code end} at it, and whole below it. */
  private void box(long[] from, int level, long end) {
    Range[] region = new Range[counts.length];
    for (int i = 0; i < counts.length; i++) {
      long stop = i < level ? from[i] + 1 : i == level ? end : counts[i];
      region[axes.get(i)] = grid.elements(axes.get(i), from[i], stop);
    }
    gap.accept(List.of(region));
  }
}
