package dev.chunkwatch.formats.salvage.hdf5.claim;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A set of offsets, kept as ranges that neither touch nor overlap. */
final class OffsetSet {
  private final NavigableMap<Long, Long> ends = new TreeMap<>();

  /** Returns the change in the number of ranges. */
  int add(long start, long end) {
    int before = ends.size();
    Map.Entry<Long, Long> below = ends.floorEntry(start);
    long from = below != null && below.getValue() >= start ? below.getKey() : start;
    long to = endOfRun(end);
    ends.subMap(from, true, end, true).clear();
    ends.put(from, to);
    return ends.size() - before;
  }

  /** The first offset from {@code start} on that is not in the set. */
  long endOfRun(long start) {
    Map.Entry<Long, Long> below = ends.floorEntry(start);
    return below == null ? start : Math.max(start, below.getValue());
  }

  /** The end of the set's part between two offsets, or {@code start} if it has none there. */
  long lastEndWithin(long start, long end) {
    Map.Entry<Long, Long> below = ends.lowerEntry(end);
    return below == null ? start : Math.max(start, Math.min(end, below.getValue()));
  }
}
