package dev.chunkwatch.formats.zarr;

import java.util.BitSet;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongConsumer;

/** Chunk indexes in order, at about a bit each when they are dense. */
final class ChunkIndexSet {
  private static final int PAGE = 1024;

  private final NavigableMap<Long, BitSet> pages = new TreeMap<>();

  void add(long index) {
    pages.computeIfAbsent(index / PAGE, page -> new BitSet()).set((int) (index % PAGE));
  }

  boolean contains(long index) {
    BitSet page = index < 0 ? null : pages.get(index / PAGE);
    return page != null && page.get((int) (index % PAGE));
  }

  void forEach(LongConsumer action) {
    pages.forEach((page, bits) -> bits.stream().forEach(bit -> action.accept(page * PAGE + bit)));
  }
}
