package dev.chunkwatch.revalidator.history;

import dev.chunkwatch.formats.check.Finding;
import java.util.BitSet;
import java.util.List;

/** Which of one array's chunks watched jobs wrote. An array without a grid counts as one chunk. */
final class ArrayWrites {
  private final List<Long> grid;
  private final BitSet written = new BitSet();
  private boolean hasHole;
  private boolean writtenByCreator;

  /** The grid's product must fit an int. */
  ArrayWrites(List<Long> grid) {
    this.grid = grid;
  }

  boolean hasGrid() {
    return !grid.isEmpty();
  }

  void add(int index) {
    written.set(index);
  }

  /** For an array without a grid: some of its bytes were never written. */
  void addHole() {
    hasHole = true;
  }

  void markWrittenByCreator() {
    writtenByCreator = true;
  }

  boolean isWrittenByCreator() {
    return writtenByCreator;
  }

  /** A chunk's place in C order; negative if it is outside the grid. */
  int indexOf(List<Long> position) {
    if (!hasGrid()) {
      return 0;
    } else if (position.size() != grid.size()) {
      return -1;
    }
    long index = 0;
    for (int axis = 0; axis < grid.size(); axis++) {
      if (position.get(axis) < 0 || position.get(axis) >= grid.get(axis)) {
        return -1;
      }
      index = index * grid.get(axis) + position.get(axis);
    }
    return (int) index;
  }

  /** Whether every chunk in this box of the grid was written. */
  boolean covers(List<Finding.Range> box) {
    return (hasGrid() && box.size() == grid.size())
        ? covers(box, 0, 0)
        : !hasHole && !written.isEmpty();
  }

  private boolean covers(List<Finding.Range> box, int axis, long index) {
    if (axis == grid.size()) {
      return written.get((int) index);
    }
    long stop = Math.min(box.get(axis).stop(), grid.get(axis));
    for (long along = box.get(axis).start(); along < stop; along++) {
      if (!covers(box, axis + 1, index * grid.get(axis) + along)) {
        return false;
      }
    }
    return true;
  }
}
