package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * How many elements are blank at each step. It keeps only the steps at which that changes, so a
 * mask takes no room however long it lasts, and the order of the additions does not matter.
 */
final class Tally {
  private static final Blank[] BLANKS = Blank.values();
  private static final int KINDS = BLANKS.length;

  /** In order. Most additions come near the end, where an array is cheaper than a tree. */
  private long[] steps = new long[2];

  /** For each of the steps, the change in each kind of blank. */
  private long[] changes = new long[steps.length * KINDS];

  private int size;

  /** Steps that are blank in these ways. */
  record Run(Range steps, Set<Blank> blanks) {
    long length() {
      return Boxes.length(steps);
    }

    boolean isStored() {
      return !blanks.contains(Blank.ABSENT);
    }
  }

  /** Returns by how many entries the tally grew. */
  int add(Range range, Blank blank, long elements) {
    int before = size;
    change(range.start(), blank, elements);
    change(range.stop(), blank, -elements);
    return size - before;
  }

  int size() {
    return size;
  }

  /** Whether it counts the same fill, and no other blank, at each of so many steps. */
  boolean isSteadyFill(long length) {
    for (Blank blank : BLANKS) {
      if (blank != Blank.FILL && changes[slot(0, blank)] != 0) {
        return false;
      }
    }
    return size == 2 && steps[0] == 0 && steps[1] == length;
  }

  /** The longest runs of steps in each of which so many elements are blank. */
  List<Run> runsOf(long elements) {
    List<Run> runs = new ArrayList<>();
    long[] counts = new long[KINDS];
    Set<Blank> blanks = EnumSet.noneOf(Blank.class);
    long all = 0;
    long start = 0;
    for (int entry = 0; entry < size; entry++) {
      for (Blank blank : BLANKS) {
        counts[slot(0, blank)] += changes[slot(entry, blank)];
        all += changes[slot(entry, blank)];
      }
      if (all == elements) {
        start = blanks.isEmpty() ? steps[entry] : start;
        Arrays.stream(BLANKS).filter(blank -> counts[slot(0, blank)] > 0).forEach(blanks::add);
      } else if (!blanks.isEmpty()) {
        runs.add(new Run(new Range(start, steps[entry]), EnumSet.copyOf(blanks)));
        blanks.clear();
      }
    }
    return runs;
  }

  /** How many elements are blank in these ways, at the steps with fewer blanks than so many. */
  long countBelow(long elements, Set<Blank> kinds) {
    long total = 0;
    long all = 0;
    long counted = 0;
    long start = 0;
    for (int entry = 0; entry < size; entry++) {
      total += all < elements ? counted * (steps[entry] - start) : 0;
      start = steps[entry];
      for (Blank blank : BLANKS) {
        all += changes[slot(entry, blank)];
        counted += kinds.contains(blank) ? changes[slot(entry, blank)] : 0;
      }
    }
    return total;
  }

  /** Takes the elements that are blank in this way for data. */
  void forget(Blank blank) {
    for (int entry = size - 1; entry >= 0; entry--) {
      changes[slot(entry, blank)] = 0;
      removeIfUnchanged(entry);
    }
  }

  private void change(long step, Blank blank, long by) {
    int entry = Arrays.binarySearch(steps, 0, size, step);
    if (entry < 0) {
      entry = -entry - 1;
      if (size == steps.length) {
        steps = Arrays.copyOf(steps, 2 * size);
        changes = Arrays.copyOf(changes, 2 * size * KINDS);
      }
      moveTail(entry, entry + 1);
      steps[entry] = step;
      Arrays.fill(changes, entry * KINDS, (entry + 1) * KINDS, 0);
    }
    changes[slot(entry, blank)] += by;
    removeIfUnchanged(entry);
  }

  private void removeIfUnchanged(int entry) {
    for (int i = entry * KINDS; i < (entry + 1) * KINDS; i++) {
      if (changes[i] != 0) {
        return;
      }
    }
    moveTail(entry + 1, entry);
  }

  /** Moves the entries from one index on to another. */
  private void moveTail(int from, int to) {
    System.arraycopy(steps, from, steps, to, size - from);
    System.arraycopy(changes, from * KINDS, changes, to * KINDS, (size - from) * KINDS);
    size += to - from;
  }

  @SuppressWarnings("EnumOrdinal") // It is never stored.
  private static int slot(int entry, Blank blank) {
    return entry * KINDS + blank.ordinal();
  }
}
