package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.DatasetLayout;
import dev.chunkwatch.formats.salvage.WriteHistory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * One HDF5 dataset as the captured events describe it. A sequence number is an event's index in its
 * file's history.
 */
final class CapturedDataset {
  private final long createdAt;
  private final DatasetLayout layout;
  private final ByteBuffer type;
  private List<Long> shape;
  private String path;
  private long describedAt;

  /** For each axis, by sequence number: the smallest size that it was shrunk to from then on. */
  private final List<NavigableMap<Long, Long>> shrinks = new ArrayList<>();

  /** For each axis, where the furthest chunk written since the last known shape starts, or -1. */
  private final long[] furthest;

  private boolean unlisted;

  CapturedDataset(long createdAt, DatasetLayout layout, ByteBuffer type) {
    this.createdAt = createdAt;
    describedAt = createdAt;
    this.layout = layout;
    this.type = type;
    shape = layout.getShape();
    path = layout.getPath();
    furthest = new long[shape.size()];
    Arrays.fill(furthest, -1);
    shape.forEach(size -> shrinks.add(new TreeMap<>()));
  }

  /** Whether events with this address are about a dataset that ranks write. */
  static boolean isParallel(long address) {
    return address < 0;
  }

  boolean isParallel() {
    return isParallel(layout.getDataset());
  }

  /** Notes that it is a copy whose chunks capture could not list. */
  void setUnlisted() {
    unlisted = true;
  }

  /** Why the history cannot bring its data back, if it cannot. */
  Optional<String> whyLeftOut() {
    if (!isFullyDescribed()) {
      return Optional.of("capture could not record its type, filters or fill value");
    }
    return unlisted
        ? Optional.of("it is a copy whose chunks capture could not list")
        : Optional.empty();
  }

  void wroteChunk(List<Long> position) {
    List<Long> chunk = layout.getChunk();
    for (int axis = 0;
        position.size() == chunk.size() && axis < Math.min(chunk.size(), furthest.length);
        axis++) {
      furthest[axis] = Math.max(furthest[axis], position.get(axis) * chunk.get(axis));
    }
  }

  /** Its shape, grown to hold the chunks that were written beyond it. */
  List<Long> writtenShape() {
    List<Long> written = new ArrayList<>(shape);
    for (int axis = 0; axis < furthest.length; axis++) {
      if (furthest[axis] >= shape.get(axis)) {
        long end = furthest[axis] + layout.getChunk().get(axis);
        long max = layout.getMaxShape().get(axis);
        written.set(axis, max == WriteHistory.UNLIMITED ? end : Math.min(end, max));
      }
    }
    return written;
  }

  /** Empty if it is anonymous or was deleted. */
  String path() {
    return path;
  }

  void moveTo(String path) {
    this.path = path;
  }

  /** Notes a description. Each writer sends one before it changes the dataset. */
  void described(long sequence) {
    describedAt = sequence;
  }

  long describedAt() {
    return describedAt;
  }

  boolean wasShrunk() {
    return shrinks.stream().anyMatch(axis -> !axis.isEmpty());
  }

  /** Whether capture saw all of its type, filters and fill value. */
  boolean isFullyDescribed() {
    return layout.getWhole() && type.hasRemaining() && type.remaining() == layout.getTypeBytes();
  }

  /** False if another dataset has taken its address without capture seeing that. */
  boolean hasSameLayout(DatasetLayout other) {
    return layout.getChunk().equals(other.getChunk())
        && layout.getMaxShape().equals(other.getMaxShape())
        && layout.getFilters().equals(other.getFilters());
  }

  void resize(long sequence, List<Long> newShape) {
    if (newShape.size() != shape.size()) {
      return;
    }
    for (int axis = 0; axis < shape.size(); axis++) {
      long size = newShape.get(axis);
      if (size < shape.get(axis) || size <= furthest[axis]) {
        NavigableMap<Long, Long> least = shrinks.get(axis);
        while (!least.isEmpty() && least.lastEntry().getValue() >= size) {
          least.pollLastEntry();
        }
        least.put(sequence, size);
      }
    }
    shape = newShape;
    Arrays.fill(furthest, -1);
  }

  /**
   * Whether a chunk written at that point was this dataset's, and no shrinking has removed it
   * since.
   */
  boolean keeps(long sequence, List<Long> position) {
    List<Long> chunk = layout.getChunk();
    for (int axis = 0; axis < Math.min(position.size(), chunk.size()); axis++) {
      Map.Entry<Long, Long> shrunk = shrinks.get(axis).ceilingEntry(sequence);
      if (shrunk != null && position.get(axis) * chunk.get(axis) >= shrunk.getValue()) {
        return false;
      }
    }
    return sequence > createdAt;
  }

  /**
   * Whether the final shape covers more of a chunk than the shape did when it was written, or at
   * any point since.
   */
  boolean outgrew(long sequence, List<Long> earlier, List<Long> position) {
    List<Long> chunk = layout.getChunk();
    if (position.size() != chunk.size() || earlier.size() != chunk.size()) {
      return false;
    }
    for (int axis = 0; axis < chunk.size(); axis++) {
      long end = (position.get(axis) + 1) * chunk.get(axis);
      Map.Entry<Long, Long> shrunk = shrinks.get(axis).ceilingEntry(sequence);
      long least = Math.min(earlier.get(axis), shrunk == null ? end : shrunk.getValue());
      if (least < Math.min(end, shape.get(axis))) {
        return true;
      }
    }
    return false;
  }

  WriteHistory.Dataset lastSeen() {
    return new WriteHistory.Dataset(
        path,
        type.asReadOnlyBuffer(),
        List.copyOf(shape),
        List.copyOf(layout.getMaxShape()),
        WriteHistory.Storage.valueOf(layout.getStorage().name()),
        List.copyOf(layout.getChunk()),
        layout.getFilters().stream()
            .map(
                f ->
                    new WriteHistory.Filter(
                        f.getId(), f.getFlags(), List.copyOf(f.getClientData())))
            .toList(),
        layout.getFill().asReadOnlyBuffer());
  }
}
