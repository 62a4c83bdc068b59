package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A healthy file from the same program, open for reading. */
public final class Sibling implements Closeable {
  /** The most that is read of one dataset or chunk. */
  private static final long MAX_BYTES = Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 16);

  private static final int MAX_CHUNKS = 1 << 16;

  private final ByteSource source;
  private final TreeReader reader;

  private Sibling(ByteSource source) throws IOException, Defect {
    this.source = source;
    Hdf5File file = Hdf5File.open(source);
    reader = new TreeReader(file, new ObjectTree(file, new SalvageNotes()));
  }

  public static Sibling open(Location location) throws IOException {
    ByteSource source = location.open();
    try {
      return new Sibling(source);
    } catch (Defect e) {
      source.close();
      throw new IOException("the sibling " + location + " cannot be read: " + e.getMessage(), e);
    }
  }

  public TreeReader reader() {
    return reader;
  }

  /** The dataset at the same path, if it is chunked in the same way. */
  public Optional<DatasetRecovery> counterpart(DatasetRecovery own) {
    return reader
        .tree()
        .find(own.name())
        .filter(
            it -> it.isChunked() && it.chunk().equals(own.chunk()) && it.bytes() == own.bytes());
  }

  /** The first chunks of a dataset of the sibling, in the order of its index. */
  public List<StoredChunk> chunks(DatasetRecovery dataset) {
    List<StoredChunk> chunks = new ArrayList<>();
    if (dataset.dataset().layout() instanceof Layout.Chunked layout) {
      new ChunkIndex(reader.file(), dataset.dataset(), layout)
          .forEach(
              chunk -> {
                if (chunks.size() < MAX_CHUNKS) {
                  chunks.add(chunk);
                }
              },
              lost -> {});
    }
    return chunks;
  }

  /** Whether the sibling has stored several rows of a dataset's chunks in the order of its grid. */
  public boolean isInGridOrder(DatasetRecovery own) {
    List<StoredChunk> chunks = counterpart(own).map(this::chunks).orElse(List.of());
    // A row that was flushed half full is stored again, among the new chunks.
    boolean halfFull =
        own.lastReached().isPresent() && own.flushedLength() % own.chunk().get(0) != 0;
    return !halfFull
        && own.growthAxis() == 0
        && chunks.stream().anyMatch(chunk -> chunk.position().get(0) > 0)
        && IntStream.range(1, chunks.size())
            .allMatch(i -> chunks.get(i - 1).address() < chunks.get(i).address());
  }

  public Optional<ByteBuffer> values(DatasetRecovery dataset, StoredChunk chunk) {
    try {
      if (Math.max(dataset.bytes(), chunk.size()) > MAX_BYTES) {
        return Optional.empty();
      }
      ByteBuffer stored = reader.file().read(chunk.address(), chunk.size(), "chunk").rest();
      return Optional.of(
          dataset.pipeline(chunk.position()).decode(stored, chunk.mask()).bytes().slice());
    } catch (Defect e) {
      return Optional.empty();
    }
  }

  /** All elements of a dataset, if they are all stored and fit in memory. */
  public Optional<ByteBuffer> values(DatasetRecovery recovery) {
    Dataset dataset = recovery.dataset();
    if (dataset.space().elements() > MAX_BYTES / dataset.type().size()
        || !recovery.holdsItsOwnData()) {
      return Optional.empty();
    } else if (dataset.layout() instanceof Layout.Compact compact) {
      return Optional.of(compact.data().slice());
    } else if (dataset.layout() instanceof Layout.Contiguous whole) {
      return dataset.isStoredWhole()
          ? values(recovery, new StoredChunk(List.of(), whole.address(), dataset.bytes(), 0))
          : Optional.empty();
    }
    ByteBuffer all = ByteBuffer.allocate((int) dataset.bytes());
    long copied = 0;
    for (StoredChunk chunk : chunks(recovery)) {
      if (recovery.grid().contains(chunk.position())) {
        copied += values(recovery, chunk).map(part -> copy(recovery, chunk, part, all)).orElse(0L);
      }
    }
    return copied == dataset.space().elements() ? Optional.of(all) : Optional.empty();
  }

  /** Returns how many of the chunk's elements lie within the dataset. */
  private static long copy(
      DatasetRecovery dataset, StoredChunk chunk, ByteBuffer part, ByteBuffer all) {
    int size = (int) dataset.dataset().type().size();
    ChunkGrid grid = dataset.grid();
    long copied = 0;
    for (int element = 0; element < part.limit() / size; element++) {
      long rest = element;
      long target = 0;
      long stride = 1;
      boolean inside = true;
      for (int axis = grid.shape().size() - 1; axis >= 0; axis--) {
        long width = grid.chunk().get(axis);
        long index = chunk.position().get(axis) * width + rest % width;
        inside &= index < grid.shape().get(axis);
        target += index * stride;
        stride *= grid.shape().get(axis);
        rest /= width;
      }
      if (inside) {
        all.put((int) target * size, part, element * size, size);
        copied++;
      }
    }
    return copied;
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
