package dev.chunkwatch.formats.hdf5.dataset;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class AbsentChunkFinderTest {
  @Test
  void theBoxesCoverEachAbsentChunkOnceAndNoStoredOne() {
    Random random = new Random(1);
    for (int round = 0; round < 300; round++) {
      List<Long> shape = random.longs(3, 1, 5).boxed().toList();
      List<Integer> axes = List.of(List.of(0, 1, 2), List.of(2, 0, 1)).get(round % 2);
      List<List<Long>> all = cells(shape.stream().map(size -> new Range(0, size)).toList());
      all.sort(Comparator.comparing(cell -> cell.get(axes.get(0))));
      List<List<Long>> covered = new ArrayList<>();
      ChunkGrid grid = new ChunkGrid(shape, List.of(1L, 1L, 1L));
      AbsentChunkFinder gaps = new AbsentChunkFinder(grid, axes, box -> covered.addAll(cells(box)));
      double share = random.nextDouble() * random.nextDouble();
      for (List<Long> cell : all) {
        if (random.nextDouble() < share) {
          assertThat(gaps.stored(cell)).isTrue();
          assertThat(gaps.stored(cell)).isFalse();
          covered.add(cell);
        }
      }
      gaps.finish();
      assertThat(covered).containsExactlyInAnyOrderElementsOf(all);
    }
  }

  private static List<List<Long>> cells(List<Range> box) {
    List<List<Long>> cells = new ArrayList<>();
    for (long x = box.get(0).start(); x < box.get(0).stop(); x++) {
      for (long y = box.get(1).start(); y < box.get(1).stop(); y++) {
        for (long z = box.get(2).start(); z < box.get(2).stop(); z++) {
          cells.add(List.of(x, y, z));
        }
      }
    }
    return cells;
  }
}
