package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.hdf5.model.ByteAccount;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.RangeSet;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds values without a checksum that may lie in a block that the storage lost. Such a block reads
 * as zeros from one sector's start to another's, whatever was around it.
 */
public final class ZeroedBlocks {
  private static final int SECTOR = 512;
  private static final int PAGE = 4096;
  private static final int MAX_RUNS = 1 << 16;

  /** A number may start or end with this many zero bytes. */
  private static final int EDGE = 8;

  private final SalvageInput input;
  private final ByteAccount account;
  private final NavigableMap<Long, Long> runs = new TreeMap<>();

  private ZeroedBlocks(SalvageInput input, ByteAccount account) {
    this.input = input;
    this.account = account;
  }

  /** Marks the chunks that are in doubt. With {@code damaged}, every sector of zeros is suspect. */
  public static void mark(
      Hdf5File file, SalvageInput input, ObjectTree tree, ByteAccount account, boolean damaged) {
    List<DatasetRecovery> plain = tree.datasets().stream().filter(d -> !isChecked(d)).toList();
    if (plain.isEmpty()) {
      return;
    }
    ZeroedBlocks blocks = new ZeroedBlocks(input, account);
    blocks.findRuns();
    long base = file.superblock().base();
    if (!damaged) {
      blocks.runs.entrySet().removeIf(run -> !blocks.looksLost(run.getKey(), run.getValue()));
      // Zeros that start or end just where a chunk does were most likely written.
      Set<Long> edges = new HashSet<>(blocks.runs.keySet());
      edges.addAll(blocks.runs.values());
      for (int i = 0; !edges.isEmpty() && i < plain.size(); i++) {
        DataExtents.forEach(
            file,
            plain.get(i).dataset(),
            (at, size) -> List.of(base + at, base + at + size).forEach(edges::remove));
      }
      blocks.runs.entrySet().removeIf(r -> !edges.containsAll(List.of(r.getKey(), r.getValue())));
    }
    RangeSet suspect = new RangeSet();
    blocks.runs.forEach((start, end) -> suspect.add(start, end - start));
    plain.forEach(recovery -> recovery.node().distrust(suspect));
  }

  private static boolean isChecked(DatasetRecovery recovery) {
    return recovery.dataset().filters().stream()
        .anyMatch(filter -> filter.id() == Filter.DEFLATE || filter.id() == Filter.FLETCHER32);
  }

  private void findRuns() {
    ByteBuffer zeros = ByteBuffer.allocate(SECTOR);
    long start = -1;
    long end = -1;
    for (long at = 0; at < input.size() && runs.size() < MAX_RUNS; at += SalvageInput.PIECE) {
      ByteBuffer piece = input.read(at, SalvageInput.PIECE);
      for (int i = 0; i + SECTOR <= piece.limit(); i += SECTOR) {
        if (piece.getLong(i) == 0 && piece.slice(i, SECTOR).equals(zeros)) {
          start = at + i == end ? start : at + i;
          end = at + i + SECTOR;
          runs.put(start, end);
        }
      }
    }
  }

  private boolean looksLost(long start, long end) {
    return (end - start == SECTOR || (start % PAGE == 0 && end % PAGE == 0))
        && isSharp(start - EDGE)
        && isSharp(end);
  }

  /** Metadata has zeros of its own, which hide the edge. */
  private boolean isSharp(long beside) {
    return beside < 0
        || beside + EDGE > input.size()
        || account.isMetadata(beside)
        || !input.isBlank(beside, EDGE);
  }
}
