package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.filter.FilterPipeline;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.salvage.SalvageInput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The state of one dataset's salvage: its header, its latest known shape and the chunks found so
 * far.
 */
public final class DatasetRecovery {
  private final int id;
  private final TreeObject node;
  private final Dataset dataset;
  private final List<Long> shape;
  private final FilterPipeline pipeline;
  private @Nullable Claim lastReached;
  private long reachedEnd;
  private final long[] furthest;
  private long allocatedAt = -1;
  private boolean shapeKnown;
  private @Nullable String doubt;
  private final KeptData kept = new KeptData();
  private ByteBuffer fill;
  private boolean unproven;
  private boolean damaged;
  private boolean withdrawn;
  private @Nullable AbsentRecords absent;

  DatasetRecovery(int id, TreeObject node, Dataset dataset) {
    this.id = id;
    this.node = node;
    this.dataset = dataset;
    this.shape = new ArrayList<>(dataset.space().shape());
    this.pipeline = new FilterPipeline(dataset.filters(), bytes());
    this.fill = dataset.fill().value();
    this.furthest = new long[shape.size()];
  }

  public int id() {
    return id;
  }

  public TreeObject node() {
    return node;
  }

  public String name() {
    return node.path();
  }

  /** The dataset as its header describes it, which may be older than its data. */
  public Dataset dataset() {
    return dataset;
  }

  /** For the chunk at a position. */
  public FilterPipeline pipeline(List<Long> position) {
    return isChunked() ? pipeline.at(position, chunk(), shape) : pipeline;
  }

  public boolean holdsItsOwnData() {
    return !(dataset.layout() instanceof Layout.Virtual) && dataset.external().isEmpty();
  }

  public boolean isChunked() {
    return dataset.layout() instanceof Layout.Chunked;
  }

  public boolean isFiltered() {
    return !dataset.filters().isEmpty();
  }

  public List<Long> chunk() {
    return dataset.layout() instanceof Layout.Chunked chunked ? chunked.shape() : shape;
  }

  /** The size of a chunk before any filter, or of all data that is stored in one piece. */
  public long bytes() {
    return dataset.layout() instanceof Layout.Chunked chunked ? chunked.bytes() : dataset.bytes();
  }

  public ChunkGrid grid() {
    return new ChunkGrid(List.copyOf(shape), chunk());
  }

  public ChunkGrid flushedGrid() {
    return new ChunkGrid(dataset.space().shape(), chunk());
  }

  /** The dimension along which the dataset is filled. */
  public int growthAxis() {
    return Math.max(0, dataset.space().maxShape().indexOf(Block.UNDEFINED));
  }

  /** Takes the shape that the job last gave the dataset. */
  public void resize(List<Long> latest) {
    shapeKnown = true;
    Collections.copy(shape, latest);
  }

  /** How many chunks there can be along {@link #growthAxis}. */
  public long maxChunksAlongAxis() {
    long max = shapeKnown ? shape.get(growthAxis()) : dataset.space().maxShape().get(growthAxis());
    return max < 0
        ? Long.MAX_VALUE
        : (max + chunk().get(growthAxis()) - 1) / chunk().get(growthAxis());
  }

  /** Grows the dataset to hold an appended chunk. */
  public void include(List<Long> position) {
    long end = (position.get(growthAxis()) + 1) * chunk().get(growthAxis());
    long max = dataset.space().maxShape().get(growthAxis());
    if (!shapeKnown) {
      shape.set(
          growthAxis(), Math.max(shape.get(growthAxis()), max < 0 ? end : Math.min(end, max)));
    }
  }

  public void claimed(Claim claim) {
    if (isChunked() && grid().contains(claim.position())) {
      Arrays.setAll(furthest, axis -> Math.max(furthest[axis], claim.position().get(axis)));
    }
  }

  /**
   * Whether a chunk is as far as any that was found: along {@link #growthAxis}, or along another
   * whose end the writer did not reach.
   */
  public boolean isAtFront(List<Long> position) {
    return IntStream.range(0, furthest.length)
        .filter(axis -> position.get(axis) == furthest[axis])
        .anyMatch(axis -> axis == growthAxis() || furthest[axis] < grid().count(axis) - 1);
  }

  /** Notes where the history puts a contiguous dataset. */
  public void startAt(long offset) {
    allocatedAt = offset;
  }

  public boolean startsAt(long offset) {
    return offset == allocatedAt;
  }

  /** Notes data that the file's own metadata leads to, in the order of its index. */
  public void reached(Claim claim) {
    if (lastReached == null
        || !isChunked()
        || claim.position().get(growthAxis()) >= lastReached.position().get(growthAxis())) {
      lastReached = claim;
    }
    reachedEnd = Math.max(reachedEnd, claim.offset() + claim.size());
  }

  public Optional<Claim> lastReached() {
    return Optional.ofNullable(lastReached);
  }

  public long reachedEnd() {
    return reachedEnd;
  }

  /** Notes a reason why the header or the index may be wrong about chunks that look sound. */
  public void doubt(String why) {
    doubt = why;
  }

  public Optional<String> doubt() {
    return Optional.ofNullable(doubt);
  }

  /** Whether the element at a byte of a decoded chunk holds the fill value, or zeros. */
  public boolean isFill(ByteBuffer values, int at) {
    ByteBuffer element = values.slice(at, (int) dataset.type().size());
    return element.equals(dataset.fill().value()) || SalvageInput.isBlank(element);
  }

  /** Notes that other data may have taken the space to which the index points. */
  public void markUnproven() {
    unproven = true;
  }

  public boolean isUnproven() {
    return unproven;
  }

  /** Notes that data or a part of the index was written and is gone. */
  public void markDamaged() {
    damaged = true;
  }

  public boolean isDamaged() {
    return damaged;
  }

  /** Takes the dataset out of the report, as the result has nothing of the file's own under it. */
  public void withdraw() {
    withdrawn = true;
  }

  public boolean isWithdrawn() {
    return withdrawn;
  }

  /** What lost elements read as in the result; empty for zeros. */
  public ByteBuffer fill() {
    return fill;
  }

  public void fillWith(ByteBuffer value) {
    fill = value;
  }

  public void lacks(AbsentRecords records) {
    absent = records;
  }

  public Optional<AbsentRecords> absent() {
    return Optional.ofNullable(absent);
  }

  public KeptData kept() {
    return kept;
  }

  /** Whether every element has a place in the file. */
  public boolean isWhole() {
    if (!isChunked()) {
      return !(dataset.layout() instanceof Layout.Contiguous)
          || !holdsItsOwnData()
          || kept.front().stream().mapToLong(Claim::size).sum() >= bytes();
    }
    ChunkGrid grid = grid();
    return IntStream.range(0, shape.size()).mapToDouble(grid::count).reduce(1, (a, b) -> a * b)
        <= kept.count();
  }

  public boolean grows() {
    return isChunked() && dataset.space().maxShape().contains(Block.UNDEFINED);
  }

  /** The size along {@link #growthAxis}. */
  public long length() {
    return shape.isEmpty() ? 1 : shape.get(growthAxis());
  }

  public void setLength(long length) {
    shape.set(growthAxis(), length);
  }

  /** How far the kept chunks reach along {@link #growthAxis}, within the dataset's length. */
  public long storedLength() {
    long width = chunk().get(growthAxis());
    return kept.front().stream()
        .findFirst()
        .map(last -> Math.min(length(), (last.position().get(growthAxis()) + 1) * width))
        .orElse(0L);
  }

  public long flushedLength() {
    return shape.isEmpty() ? 1 : dataset.space().shape().get(growthAxis());
  }
}
