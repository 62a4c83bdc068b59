package dev.chunkwatch.formats.salvage.hdf5.model;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A union of byte ranges. If there are too many to keep, new ones are joined to a neighbour. */
public final class RangeSet {
  private static final long MAX_COUNT = Runtime.getRuntime().maxMemory() / 2048;

  private final NavigableMap<Long, Long> ends = new TreeMap<>();
  private boolean exact = true;

  public void add(long start, long length) {
    long end = start + length;
    if (start < 0 || end <= start) {
      return;
    }
    long from = start;
    Map.Entry<Long, Long> before = ends.floorEntry(start);
    if (before != null && (before.getValue() >= start || ends.size() >= MAX_COUNT)) {
      exact &= before.getValue() >= start;
      from = before.getKey();
    }
    for (Map.Entry<Long, Long> next = ends.ceilingEntry(from);
        next != null && next.getKey() <= end;
        next = ends.ceilingEntry(from)) {
      end = Math.max(end, next.getValue());
      ends.remove(next.getKey());
    }
    ends.put(from, end);
  }

  /** False also where ranges were joined, and so nothing is known for sure. */
  public boolean overlaps(long start, long length) {
    Map.Entry<Long, Long> last = ends.lowerEntry(start + length);
    return exact && last != null && last.getValue() > start;
  }

  public boolean isExact() {
    return exact;
  }

  /** The end of each range, by its start. */
  NavigableMap<Long, Long> ranges() {
    return ends;
  }

  long bytesBefore(long limit) {
    return ends.headMap(limit).entrySet().stream()
        .mapToLong(range -> Math.min(limit, range.getValue()) - range.getKey())
        .sum();
  }
}
