package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * How many elements are blank at each step. It keeps only the steps at which that changes, so a
 * mask takes no room however long it lasts, and the order of the additions does not matter.
 */
final class Tally {
  private static final List<Blank> BLANKS = List.of(Blank.values());
  private static final long[] NO_CHANGE = new long[BLANKS.size()];

  private final Map<Long, long[]> changes = new TreeMap<>();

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
  int add(Range steps, Blank blank, long elements) {
    int before = changes.size();
    change(steps.start(), blank, elements);
    change(steps.stop(), blank, -elements);
    return changes.size() - before;
  }

  int size() {
    return changes.size();
  }

  /** The longest runs of steps in each of which so many elements are blank. */
  List<Run> runsOf(long elements) {
    List<Run> runs = new ArrayList<>();
    long[] counts = new long[BLANKS.size()];
    Set<Blank> blanks = EnumSet.noneOf(Blank.class);
    long start = 0;
    for (Map.Entry<Long, long[]> change : changes.entrySet()) {
      Arrays.setAll(counts, i -> counts[i] + change.getValue()[i]);
      if (Arrays.stream(counts).sum() == elements) {
        start = blanks.isEmpty() ? change.getKey() : start;
        BLANKS.stream().filter(blank -> counts[BLANKS.indexOf(blank)] > 0).forEach(blanks::add);
      } else if (!blanks.isEmpty()) {
        runs.add(new Run(new Range(start, change.getKey()), EnumSet.copyOf(blanks)));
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
    for (Map.Entry<Long, long[]> change : changes.entrySet()) {
      total += all < elements ? counted * (change.getKey() - start) : 0;
      start = change.getKey();
      for (int i = 0; i < BLANKS.size(); i++) {
        all += change.getValue()[i];
        counted += kinds.contains(BLANKS.get(i)) ? change.getValue()[i] : 0;
      }
    }
    return total;
  }

  /** Takes the elements that are blank in this way for data. */
  void forget(Blank blank) {
    changes.values().forEach(change -> change[BLANKS.indexOf(blank)] = 0);
    changes.values().removeIf(change -> Arrays.equals(change, NO_CHANGE));
  }

  private void change(long step, Blank blank, long by) {
    long[] change = changes.computeIfAbsent(step, key -> new long[BLANKS.size()]);
    change[BLANKS.indexOf(blank)] += by;
    if (Arrays.equals(change, NO_CHANGE)) {
      changes.remove(step);
    }
  }
}
