package dev.chunkwatch.formats.hdf5;

import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The union of ranges of bytes, and the places where they overlap. Ranges that touch are merged, so
 * most files need few. If there are too many to keep, those past a {@link #ceiling} are left out.
 */
final class ByteRanges {
  private static final int MAX_COUNT = 1 << 20;

  private final long floor;
  private final int max;
  private long ceiling = Long.MAX_VALUE;
  private long[] starts = new long[16];
  private long[] ends = new long[16];
  private int count;
  private @Nullable ByteRanges overlaps;
  private final boolean tracksOverlaps;

  /** A plain union of what lies at or past {@code floor}. */
  ByteRanges(long floor) {
    this(floor, MAX_COUNT, false);
  }

  ByteRanges(long floor, int max, boolean tracksOverlaps) {
    this.floor = floor;
    this.max = max;
    this.tracksOverlaps = tracksOverlaps;
  }

  static ByteRanges findingOverlaps(long floor) {
    return new ByteRanges(floor, MAX_COUNT, true);
  }

  /** What is known holds up to this byte. */
  long ceiling() {
    return overlaps == null ? ceiling : Math.min(ceiling, overlaps.ceiling);
  }

  void add(long start, long end) {
    if (count == starts.length) {
      makeRoom();
    }
    long from = Math.max(start, floor);
    long to = Math.min(end, ceiling);
    if (from < to && count > 0 && ends[count - 1] == from) {
      ends[count - 1] = to;
    } else if (from < to) {
      starts[count] = from;
      ends[count++] = to;
    }
  }

  void addUnionOf(ByteRanges other) {
    other.merge();
    for (int i = 0; i < other.count; i++) {
      add(other.starts[i], other.ends[i]);
    }
  }

  /** The bytes that two or more ranges cover. */
  Optional<ByteRanges> overlaps() {
    merge();
    if (overlaps != null) {
      overlaps.merge();
    }
    return Optional.ofNullable(overlaps);
  }

  /** For the result of {@link #overlaps}, which is in order. */
  boolean intersects(long start, long end) {
    int found = Arrays.binarySearch(ends, 0, count, start);
    int next = found >= 0 ? found + 1 : -found - 1;
    return next < count && starts[next] < end;
  }

  private void makeRoom() {
    merge();
    if (count > starts.length / 2 && starts.length < max) {
      starts = Arrays.copyOf(starts, 2 * starts.length);
      ends = Arrays.copyOf(ends, starts.length);
    } else if (count > starts.length / 2) {
      count = starts.length / 2;
      ceiling = starts[count];
    }
  }

  /** How many ranges cover a byte does not depend on which start went with which end. */
  private void merge() {
    Arrays.sort(starts, 0, count);
    Arrays.sort(ends, 0, count);
    int merged = 0;
    for (int i = 0; i < count; i++) {
      if (merged == 0 || starts[i] > ends[merged - 1]) {
        starts[merged++] = starts[i];
      } else if (tracksOverlaps && starts[i] < ends[merged - 1]) {
        overlaps = overlaps == null ? new ByteRanges(floor, max, false) : overlaps;
        overlaps.add(starts[i], ends[merged - 1]);
      }
      ends[merged - 1] = ends[i];
    }
    count = merged;
  }
}
