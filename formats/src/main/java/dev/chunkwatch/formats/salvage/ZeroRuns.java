package dev.chunkwatch.formats.salvage;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;

/**
 * The runs of zeros in a file, which may be damage. A block that the storage lost reads as zeros
 * from one sector's start to another's, and a copy that stopped in allocated space ends in zeros.
 */
public final class ZeroRuns {
  public static final String NOTE = "values are inferred where a block of zeros may be damage";
  public static final int PAGE = 4096;

  /** A number may start or end with this many zero bytes. */
  public static final int EDGE = 8;

  private static final int SECTOR = 512;
  private static final int MAX_RUNS = 1 << 16;

  private final SalvageInput input;
  private final long size;
  private final NavigableMap<Long, Long> runs = new TreeMap<>();
  private final long tail;

  /** Looks at the first {@code size} bytes. */
  public ZeroRuns(SalvageInput input, long size) {
    this.input = input;
    this.size = size;
    findRuns();
    long start = startOfLastZeros();
    tail = size - start >= SECTOR ? start : size;
  }

  /** The end of each run of whole sectors, by its start. A caller removes those that it trusts. */
  public NavigableMap<Long, Long> runs() {
    return runs;
  }

  /** Where the zeros at the end start, or the size if they are shorter than a sector. */
  public long tail() {
    return tail;
  }

  /** Keeps the runs that have a block's bounds. Metadata has zeros of its own, which hide those. */
  public ZeroRuns keepLostBlocks(LongPredicate isMetadata) {
    LongPredicate sharp =
        at -> at < 0 || at + EDGE > size || isMetadata.test(at) || !input.isBlank(at, EDGE);
    runs.entrySet()
        .removeIf(
            run ->
                !isBlock(run.getKey(), run.getValue())
                    || !sharp.test(run.getKey() - EDGE)
                    || !sharp.test(run.getValue()));
    return this;
  }

  /** Whether some of these bytes lie in a run or in the tail. */
  public boolean overlaps(long offset, long length) {
    Map.Entry<Long, Long> last = runs.lowerEntry(offset + length);
    return length > 0
        && ((tail < size && offset + length > tail) || (last != null && last.getValue() > offset));
  }

  /** The first byte from an offset on that lies in a run or in the tail, or else the size. */
  public long firstFrom(long offset) {
    Long next = runs.ceilingKey(offset);
    return overlaps(offset, 1) ? offset : Math.min(tail, next == null ? size : next);
  }

  private static boolean isBlock(long start, long end) {
    return end - start == SECTOR || (start % PAGE == 0 && end % PAGE == 0);
  }

  private void findRuns() {
    ByteBuffer zeros = ByteBuffer.allocate(SECTOR);
    long start = -1;
    long end = -1;
    for (long at = 0; at < size && runs.size() < MAX_RUNS; at += SalvageInput.PIECE) {
      ByteBuffer piece = input.read(at, Math.min(SalvageInput.PIECE, size - at));
      for (int i = 0; i + SECTOR <= piece.limit(); i += SECTOR) {
        if (piece.getLong(i) == 0 && piece.slice(i, SECTOR).equals(zeros)) {
          start = at + i == end ? start : at + i;
          end = at + i + SECTOR;
          runs.put(start, end);
        }
      }
    }
  }

  private long startOfLastZeros() {
    Map.Entry<Long, Long> last = runs.lastEntry();
    boolean reachesEnd =
        last != null
            && size - last.getValue() < SECTOR
            && input.isBlank(last.getValue(), size - last.getValue());
    long end = last != null && reachesEnd ? last.getKey() : size;
    long from = Math.max(0, end - 2 * SECTOR);
    ByteBuffer before = input.read(from, end - from);
    int kept = before.limit();
    while (kept > 0 && before.get(kept - 1) == 0) {
      kept--;
    }
    return from + kept;
  }
}
