package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.hdf5.ChunkGrid;
import dev.chunkwatch.formats.hdf5.filter.Pipeline;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Dataset;
import dev.chunkwatch.formats.hdf5.structure.Layout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One dataset, and what has been learnt of it so far. */
final class Rescue {
  private final int id;
  private final Node node;
  private final Dataset dataset;
  private final List<Long> shape;
  private final Pipeline pipeline;
  private @Nullable Claim lastReached;
  private long reachedEnd;
  private final long[] furthest;
  private long roomStart = -1;
  private boolean shapeKnown;
  private @Nullable String doubt;

  Rescue(int id, Node node, Dataset dataset) {
    this.id = id;
    this.node = node;
    this.dataset = dataset;
    this.shape = new ArrayList<>(dataset.space().shape());
    this.pipeline = new Pipeline(dataset.filters(), bytes());
    this.furthest = new long[shape.size()];
  }

  int id() {
    return id;
  }

  Node node() {
    return node;
  }

  String name() {
    return node.path();
  }

  /** As the header had it, which may be long ago. */
  Dataset dataset() {
    return dataset;
  }

  Pipeline pipeline() {
    return pipeline;
  }

  boolean holdsItsOwnData() {
    return !(dataset.layout() instanceof Layout.Virtual) && dataset.external().isEmpty();
  }

  boolean isChunked() {
    return dataset.layout() instanceof Layout.Chunked;
  }

  boolean isFiltered() {
    return !dataset.filters().isEmpty();
  }

  List<Long> chunk() {
    return dataset.layout() instanceof Layout.Chunked chunked ? chunked.shape() : shape;
  }

  /** The size of a chunk before any filter, or of all data that is stored in one piece. */
  long bytes() {
    return dataset.layout() instanceof Layout.Chunked chunked ? chunked.bytes() : dataset.bytes();
  }

  ChunkGrid grid() {
    return new ChunkGrid(List.copyOf(shape), chunk());
  }

  ChunkGrid flushedGrid() {
    return new ChunkGrid(dataset.space().shape(), chunk());
  }

  /** The dimension along which the dataset is filled. */
  int axis() {
    return Math.max(0, dataset.space().maxShape().indexOf(Block.UNDEFINED));
  }

  /** Takes the shape that the job last gave the dataset. */
  void resize(List<Long> latest) {
    shapeKnown = true;
    Collections.copy(shape, latest);
  }

  /** How many chunks there can be along {@link #axis}. */
  long room() {
    long most = shapeKnown ? shape.get(axis()) : dataset.space().maxShape().get(axis());
    return most < 0 ? Long.MAX_VALUE : (most + chunk().get(axis()) - 1) / chunk().get(axis());
  }

  /** Grows the dataset to hold an appended chunk. */
  void include(List<Long> position) {
    long end = (position.get(axis()) + 1) * chunk().get(axis());
    long most = dataset.space().maxShape().get(axis());
    if (!shapeKnown) {
      shape.set(axis(), Math.max(shape.get(axis()), most < 0 ? end : Math.min(end, most)));
    }
  }

  void claimed(Claim claim) {
    if (isChunked() && grid().contains(claim.position())) {
      Arrays.setAll(furthest, axis -> Math.max(furthest[axis], claim.position().get(axis)));
    }
  }

  /**
   * Whether a chunk is as far as any that was found: along {@link #axis}, or along another whose
   * end the writer did not reach.
   */
  boolean isAtFront(List<Long> position) {
    return IntStream.range(0, furthest.length)
        .filter(axis -> position.get(axis) == furthest[axis])
        .anyMatch(axis -> axis == axis() || furthest[axis] < grid().count(axis) - 1);
  }

  /** Notes where the history puts a contiguous dataset. */
  void startAt(long offset) {
    roomStart = offset;
  }

  boolean startsAt(long offset) {
    return offset == roomStart;
  }

  /** Notes data that the file's own metadata leads to, in the order of its index. */
  void reached(Claim claim) {
    if (lastReached == null
        || !isChunked()
        || claim.position().get(axis()) >= lastReached.position().get(axis())) {
      lastReached = claim;
    }
    reachedEnd = Math.max(reachedEnd, claim.offset() + claim.size());
  }

  Optional<Claim> lastReached() {
    return Optional.ofNullable(lastReached);
  }

  long reachedEnd() {
    return reachedEnd;
  }

  /** Notes a reason why the header or the index may be wrong about chunks that look sound. */
  void doubt(String why) {
    doubt = why;
  }

  Optional<String> doubt() {
    return Optional.ofNullable(doubt);
  }

  /** Whether the element at a byte of a decoded chunk holds the fill value, or zeros. */
  boolean isFill(ByteBuffer values, int at) {
    ByteBuffer element = values.slice(at, (int) dataset.type().size());
    return element.equals(dataset.fill().value()) || Input.isBlank(element);
  }
}
