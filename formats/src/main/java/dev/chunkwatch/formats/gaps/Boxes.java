package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Boxes of elements, with a range for each dimension. */
final class Boxes {
  /** By their corners, in C order. */
  static final Comparator<List<Range>> ORDER =
      (a, b) -> {
        int order = 0;
        for (int i = 0; i < a.size() && order == 0; i++) {
          order = Long.compare(a.get(i).start(), b.get(i).start());
        }
        return order;
      };

  private Boxes() {}

  static List<Range> whole(List<Long> shape) {
    List<Range> box = new ArrayList<>();
    for (long length : shape) {
      box.add(new Range(0, length));
    }
    return box;
  }

  static List<Range> with(List<Range> box, int axis, Range range) {
    List<Range> changed = new ArrayList<>(box);
    changed.set(axis, range);
    return changed;
  }

  static long length(Range range) {
    return range.stop() - range.start();
  }

  static long volume(List<Range> box) {
    long volume = 1;
    for (Range range : box) {
      volume *= length(range);
    }
    return volume;
  }

  static boolean overlap(List<Range> a, List<Range> b) {
    for (int i = 0; i < a.size(); i++) {
      if (a.get(i).start() >= b.get(i).stop() || b.get(i).start() >= a.get(i).stop()) {
        return false;
      }
    }
    return true;
  }

  /** Joins the boxes that together form a box. */
  static List<List<Range>> joined(List<List<Range>> boxes) {
    List<List<Range>> joined = new ArrayList<>(boxes);
    for (int axis = boxes.isEmpty() ? -1 : boxes.get(0).size() - 1; axis >= 0; axis--) {
      joined = joinedAlong(joined, axis);
    }
    joined.sort(ORDER);
    return joined;
  }

  private static List<List<Range>> joinedAlong(List<List<Range>> boxes, int axis) {
    List<List<Range>> sorted = new ArrayList<>(boxes);
    Range none = new Range(0, 0);
    sorted.sort(
        Comparator.comparing((List<Range> box) -> with(box, axis, none), ORDER)
            .thenComparing(ORDER));
    List<List<Range>> joined = new ArrayList<>();
    for (List<Range> box : sorted) {
      List<Range> last = joined.isEmpty() ? box : joined.get(joined.size() - 1);
      if (last.get(axis).stop() == box.get(axis).start()
          && with(last, axis, box.get(axis)).equals(box)) {
        Range both = new Range(last.get(axis).start(), box.get(axis).stop());
        joined.set(joined.size() - 1, with(box, axis, both));
      } else {
        joined.add(box);
      }
    }
    return joined;
  }
}
