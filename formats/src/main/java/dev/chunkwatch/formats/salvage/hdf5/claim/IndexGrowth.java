package dev.chunkwatch.formats.salvage.hdf5.claim;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * When a chunk index takes more of the file, and how much, as chunks are appended. Those blocks lie
 * between the chunks, and are blank unless they were flushed. The numbers are the library's
 * defaults for the structures of appendix C, with addresses of eight bytes.
 */
public sealed interface IndexGrowth {
  /** Smaller structures share blocks of this size. */
  int BLOCK = 2048;

  /** The number of the first chunk from {@code number} on that blocks may follow. */
  long next(long number);

  /** The sizes of the blocks that may follow that chunk, or for -1 precede the first, in order. */
  List<Long> after(long number);

  /** A version 1 B-tree, whose last node splits nine to one when it has 64 entries. */
  record OldTree(int rank) implements IndexGrowth {
    private static final int FULL = 64;
    private static final int KEPT = 57;

    @Override
    public long next(long number) {
      return number <= FULL ? FULL : number + Math.floorMod(FULL - number, KEPT);
    }

    @Override
    public List<Long> after(long number) {
      if (number < 0) {
        return List.of(node());
      }
      List<Long> nodes = new ArrayList<>();
      // Each split adds an entry to the level above, and the root splits into two new nodes.
      for (long entry = number; next(entry) == entry; entry = (entry - FULL) / KEPT + 1) {
        nodes.addAll(Collections.nCopies(entry == FULL ? 2 : 1, node()));
      }
      return nodes;
    }

    long node() {
      return 24 + 8 * FULL + (FULL + 1) * (16 + 8L * rank);
    }
  }

  /** An extensible array: four entries in its index block, then ever larger data blocks. */
  record ExtensibleArray() implements IndexGrowth {
    private static final int DIRECT = 4;
    private static final int OVERHEAD = 22;
    private static final int PAGE = 1024;

    @Override
    public long next(long number) {
      if (number <= DIRECT) {
        return number == 0 ? 0 : DIRECT;
      }
      int level = level(number);
      return number + Math.floorMod(start(level) - number, entries(level));
    }

    @Override
    public List<Long> after(long number) {
      if (number <= 0) {
        return List.of((long) BLOCK);
      } else if (next(number) != number) {
        return List.of();
      }
      int level = level(number);
      long pages = entries(level) > PAGE ? entries(level) / PAGE : 0;
      long data = Math.max(BLOCK, OVERHEAD + 8 * entries(level) + 4 * pages);
      long secondary = Math.max(BLOCK, OVERHEAD + (1L << (level / 2)) * (8 + (pages + 7) / 8));
      return number == start(level) && level >= 4 ? List.of(secondary, data) : List.of(data);
    }

    private static int level(long number) {
      return 63 - Long.numberOfLeadingZeros((number - DIRECT) / 16 + 1);
    }

    private static long start(int level) {
      return DIRECT + 16 * ((1L << level) - 1);
    }

    private static long entries(int level) {
      return 16L << ((level + 1) / 2);
    }
  }

  /** The like indexes of several datasets that get a chunk in turn. */
  record InTurn(IndexGrowth each, int datasets) implements IndexGrowth {
    @Override
    public long next(long number) {
      long round = each.next(number / datasets);
      return round == Long.MAX_VALUE ? round : Math.max(number, round * datasets);
    }

    @Override
    public List<Long> after(long number) {
      return each.after(Math.floorDiv(number, datasets));
    }
  }

  /** A fixed array, whose one data block comes with the first chunk. */
  record FixedArray(long chunks) implements IndexGrowth {
    @Override
    public long next(long number) {
      return number == 0 ? 0 : Long.MAX_VALUE;
    }

    @Override
    public List<Long> after(long number) {
      long pages = chunks > 1024 ? (chunks + 1023) / 1024 : 0;
      long data = Math.max(BLOCK, 18 + 8 * chunks + (pages + 7) / 8 + 4 * pages);
      return number > 0 ? List.of() : List.of(number < 0 ? BLOCK : data);
    }
  }
}
