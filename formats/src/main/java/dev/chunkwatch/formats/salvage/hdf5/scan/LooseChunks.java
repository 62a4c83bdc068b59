package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.IndexLeaves;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.RangeSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gives the leaves of broken chunk indexes back to their datasets. */
final class LooseChunks {
  private static final long MAX_COUNT = Runtime.getRuntime().maxMemory() / 2048;

  private final Hdf5File file;
  private final RangeSet taken;
  private final WorkLimit limit;
  private final Map<DatasetRecovery, Set<List<Long>>> present = new LinkedHashMap<>();
  private long count;

  /** {@code taken} has the addresses that are known to hold something else. */
  LooseChunks(Hdf5File file, List<DatasetRecovery> broken, RangeSet taken, WorkLimit limit) {
    this.file = file.unobserved();
    this.taken = taken;
    this.limit = limit;
    for (DatasetRecovery recovery : broken) {
      Set<List<Long>> positions = new HashSet<>();
      index(recovery)
          .forEach(
              chunk -> {
                if (count++ < MAX_COUNT) {
                  positions.add(chunk.position());
                }
              },
              lost -> {});
      present.put(recovery, positions);
    }
  }

  /**
   * Gives a block to the one dataset that has room for all its chunks, and says if there is one.
   */
  boolean tie(long address) {
    Map<DatasetRecovery, List<StoredChunk>> fits = new HashMap<>();
    for (Map.Entry<DatasetRecovery, Set<List<Long>>> dataset : present.entrySet()) {
      if (count >= MAX_COUNT || !limit.allowsMore() || fits.size() > 1) {
        return false;
      }
      limit.spend(256);
      List<StoredChunk> chunks = read(dataset.getKey(), address);
      if (!chunks.isEmpty() && chunks.stream().allMatch(c -> isFree(c, dataset.getValue()))) {
        fits.put(dataset.getKey(), chunks);
      }
    }
    if (fits.size() != 1) {
      return false;
    }
    fits.forEach((recovery, chunks) -> chunks.forEach(chunk -> add(recovery, chunk)));
    return true;
  }

  private void add(DatasetRecovery recovery, StoredChunk chunk) {
    count++;
    recovery.node().looseChunks().add(chunk);
    present.computeIfAbsent(recovery, none -> new HashSet<>()).add(chunk.position());
    taken.add(chunk.address(), chunk.size());
  }

  private boolean isFree(StoredChunk chunk, Set<List<Long>> positions) {
    return !positions.contains(chunk.position()) && !taken.overlaps(chunk.address(), chunk.size());
  }

  private List<StoredChunk> read(DatasetRecovery recovery, long address) {
    try {
      return new IndexLeaves(file, recovery.dataset(), layout(recovery)).read(address);
    } catch (Defect ofAnother) {
      return List.of();
    }
  }

  private ChunkIndex index(DatasetRecovery recovery) {
    return new ChunkIndex(file, recovery.dataset(), layout(recovery));
  }

  private static Layout.Chunked layout(DatasetRecovery recovery) {
    return (Layout.Chunked) recovery.dataset().layout();
  }
}
