package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.ZeroRuns;
import dev.chunkwatch.formats.salvage.hdf5.model.ByteAccount;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.RangeSet;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds values without a checksum that lie in {@link ZeroRuns} which may be damage. */
public final class ZeroedBlocks {
  private ZeroedBlocks() {}

  /** Marks the chunks that are in doubt. With {@code damaged}, every sector of zeros is suspect. */
  public static void mark(
      Hdf5File file, SalvageInput input, ObjectTree tree, ByteAccount account, boolean damaged) {
    List<DatasetRecovery> plain = tree.datasets().stream().filter(d -> !isChecked(d)).toList();
    if (plain.isEmpty()) {
      return;
    }
    ZeroRuns zeros = new ZeroRuns(input, input.size());
    NavigableMap<Long, Long> runs = zeros.runs();
    long base = file.superblock().base();
    if (!damaged) {
      zeros.keepLostBlocks(account::isMetadata);
      // Zeros that start or end just where a chunk does were most likely written.
      Set<Long> edges = new HashSet<>(runs.keySet());
      edges.addAll(runs.values());
      for (int i = 0; !edges.isEmpty() && i < plain.size(); i++) {
        DataExtents.forEach(
            file,
            plain.get(i).dataset(),
            (at, size) -> List.of(base + at, base + at + size).forEach(edges::remove));
      }
      runs.entrySet().removeIf(r -> !edges.containsAll(List.of(r.getKey(), r.getValue())));
    }
    RangeSet suspect = new RangeSet();
    runs.forEach((start, end) -> suspect.add(start, end - start));
    long tail = zeros.tail();
    if (tail < input.size()
        && (damaged || plain.stream().noneMatch(it -> isPadding(file, it, tail, input.size())))) {
      suspect.add(tail, input.size() - tail);
    }
    plain.forEach(recovery -> recovery.node().distrust(suspect));
  }

  private static boolean isChecked(DatasetRecovery recovery) {
    return recovery.dataset().filters().stream()
        .anyMatch(filter -> filter.id() == Filter.DEFLATE || filter.id() == Filter.FLETCHER32);
  }

  /** Whether the bytes may be the part of one chunk that lies beyond the dataset's edge. */
  private static boolean isPadding(Hdf5File file, DatasetRecovery recovery, long start, long end) {
    List<Long> shape = recovery.dataset().space().shape();
    boolean[] within = {false};
    if (recovery.isChunked()
        && IntStream.range(0, shape.size())
            .anyMatch(axis -> shape.get(axis) % recovery.chunk().get(axis) != 0)) {
      long base = file.superblock().base();
      DataExtents.forEach(
          file,
          recovery.dataset(),
          (at, size) -> within[0] |= base + at - ZeroRuns.EDGE <= start && base + at + size >= end);
    }
    return within[0];
  }
}
