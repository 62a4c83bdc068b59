package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.DatasetStorage;
import dev.chunkwatch.avro.RangeWrite;
import java.util.List;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;

/** Holds the writes of an {@code H5Ocopy} until capture says where each dataset's data went. */
final class CopiedWrites {
  /** Stands for the dataset in the attribution of such a write. */
  static final long ANY_COPY = 0;

  private static final int MAX_WRITES = 200_000;

  private final NavigableMap<Long, RangeWrite> byOffset = new TreeMap<>();
  private boolean ended;

  void add(RangeWrite write) {
    if (ended) {
      // What is left of the previous copy is metadata.
      byOffset.clear();
      ended = false;
    }
    if (byOffset.size() < MAX_WRITES) {
      byOffset.put(write.getOffset(), write);
    }
  }

  /** Removes the writes that lie within this space, and returns them in the order of the file. */
  List<RangeWrite> takeWithin(DatasetStorage space) {
    ended = true;
    long end = space.getOffset() + space.getLength();
    SortedMap<Long, RangeWrite> within =
        byOffset.subMap(space.getOffset(), Math.max(space.getOffset(), end));
    List<RangeWrite> writes =
        within.values().stream().filter(it -> it.getOffset() + it.getLength() <= end).toList();
    within.clear();
    return writes;
  }
}
