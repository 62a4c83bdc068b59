package dev.chunkwatch.revalidator.verdict;

import dev.chunkwatch.avro.CellRun;
import dev.chunkwatch.avro.CellState;
import dev.chunkwatch.avro.ChunkMap;
import dev.chunkwatch.formats.check.Finding;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One array's chunks in C order, gathered into a bounded number of cells. A cell has the worst
 * state among its chunks, and is good only if each of them was read.
 */
final class ChunkMapCells {
  private static final int MAX_COUNT = 2048;

  private final List<Long> grid;
  private final long chunks;
  private final long chunksPerCell;
  private final long[] read;
  private final CellState[] worst;
  private boolean listed;
  private boolean uncertain;

  /** {@code chunks} is the product of {@code grid}, and at least 1. */
  ChunkMapCells(List<Long> grid, long chunks) {
    this.grid = grid;
    this.chunks = chunks;
    chunksPerCell = (chunks - 1) / MAX_COUNT + 1;
    read = new long[(int) ((chunks - 1) / chunksPerCell + 1)];
    worst = new CellState[read.length];
    Arrays.fill(worst, CellState.GOOD);
  }

  int size() {
    return read.length;
  }

  long chunks() {
    return chunks;
  }

  void read(List<Long> position) {
    int cell = cellOf(position);
    if (cell >= 0) {
      read[cell]++;
    }
  }

  void mark(List<Long> position, CellState state) {
    int cell = cellOf(position);
    if (cell >= 0) {
      worst[cell] = worse(worst[cell], state);
    }
  }

  void markGap(List<Finding.Range> box) {
    if (box.size() == grid.size() && !box.isEmpty()) {
      markGap(box, 0, 0, chunks);
    }
  }

  /** Visits the {@code count} chunks from {@code first}, which differ from this axis on. */
  private void markGap(List<Finding.Range> box, int axis, long first, long count) {
    int cell = (int) (first / chunksPerCell);
    if (cell == (first + count - 1) / chunksPerCell) {
      worst[cell] = worse(worst[cell], CellState.GAP);
      return;
    }
    long step = count / grid.get(axis);
    long stop = Math.min(box.get(axis).stop(), grid.get(axis));
    // Steps that lie wholly within the cell just marked are skipped.
    for (long along = box.get(axis).start(); along < stop; ) {
      long start = first + along * step;
      markGap(box, axis + 1, start, step);
      long cellEnd = (start / chunksPerCell + 1) * chunksPerCell;
      along += Math.max(1, (cellEnd - start) / step);
    }
  }

  /** Notes that the whole chunk index was read, so a chunk that was not mentioned is absent. */
  void listed() {
    listed = true;
  }

  /** Shows no chunk as good, because of a fault that has no position in the grid. */
  void markUncertain() {
    uncertain = true;
  }

  ChunkMap toRecord(String array) {
    List<CellRun> runs = new ArrayList<>();
    for (int start = 0, end = 1; start < size(); end++) {
      if (end == size() || stateOf(end) != stateOf(start)) {
        runs.add(new CellRun(stateOf(start), end - start));
        start = end;
      }
    }
    return new ChunkMap(array, grid, chunksPerCell, runs);
  }

  static CellState worse(CellState one, CellState other) {
    return one.compareTo(other) >= 0 ? one : other;
  }

  private CellState stateOf(int cell) {
    CellState state = worst[cell];
    if (read[cell] < Math.min(chunksPerCell, chunks - cell * chunksPerCell)) {
      state = worse(state, listed ? CellState.ABSENT : CellState.UNCHECKED);
    }
    return uncertain && read[cell] > 0 ? worse(state, CellState.UNCHECKED) : state;
  }

  /** Negative for a position outside the grid. */
  private int cellOf(List<Long> position) {
    if (position.size() != grid.size()) {
      return -1;
    }
    long index = 0;
    for (int axis = 0; axis < grid.size(); axis++) {
      long along = position.get(axis);
      if (along < 0 || along >= grid.get(axis)) {
        return -1;
      }
      index = index * grid.get(axis) + along;
    }
    return (int) (index / chunksPerCell);
  }
}
