package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.DatasetLayout;
import dev.chunkwatch.formats.salvage.WriteHistory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One dataset as events have told of it. A moment is an event's number in its generation. */
final class CapturedDataset {
  private final long born;
  private final DatasetLayout layout;
  private final ByteBuffer type;
  private List<Long> shape;
  private String path;
  private long describedAt;

  /** For each axis, by moment: the least it was cut to from then on. */
  private final List<NavigableMap<Long, Long>> cuts = new ArrayList<>();

  CapturedDataset(long born, DatasetLayout layout, ByteBuffer type) {
    this.born = born;
    describedAt = born;
    this.layout = layout;
    this.type = type;
    shape = layout.getShape();
    path = layout.getPath();
    shape.forEach(size -> cuts.add(new TreeMap<>()));
  }

  /** Empty if it has none, or no longer. */
  String path() {
    return path;
  }

  void moveTo(String path) {
    this.path = path;
  }

  /** Each writer describes a dataset before it changes it. */
  void described(long moment) {
    describedAt = moment;
  }

  long describedAt() {
    return describedAt;
  }

  boolean wasCut() {
    return cuts.stream().anyMatch(axis -> !axis.isEmpty());
  }

  boolean isWhole() {
    return layout.getWhole() && type.hasRemaining() && type.remaining() == layout.getTypeBytes();
  }

  /** False if its address has gone to another dataset unseen. */
  boolean isLike(DatasetLayout other) {
    return layout.getChunk().equals(other.getChunk())
        && layout.getMaxShape().equals(other.getMaxShape())
        && layout.getFilters().equals(other.getFilters());
  }

  void resize(long moment, List<Long> newShape) {
    if (newShape.size() != shape.size()) {
      return;
    }
    for (int axis = 0; axis < shape.size(); axis++) {
      long size = newShape.get(axis);
      if (size < shape.get(axis)) {
        NavigableMap<Long, Long> least = cuts.get(axis);
        while (!least.isEmpty() && least.lastEntry().getValue() >= size) {
          least.pollLastEntry();
        }
        least.put(moment, size);
      }
    }
    shape = newShape;
  }

  /** Whether a chunk written then was this dataset's, and has not been cut away since. */
  boolean keeps(long moment, List<Long> position) {
    List<Long> chunk = layout.getChunk();
    for (int axis = 0; axis < Math.min(position.size(), chunk.size()); axis++) {
      Map.Entry<Long, Long> cut = cuts.get(axis).ceilingEntry(moment);
      if (cut != null && position.get(axis) * chunk.get(axis) >= cut.getValue()) {
        return false;
      }
    }
    return moment > born;
  }

  /**
   * Whether more of this chunk lies within the dataset in the end than did at a moment or since.
   */
  boolean outgrew(long moment, List<Long> earlier, List<Long> position) {
    List<Long> chunk = layout.getChunk();
    if (position.size() != chunk.size() || earlier.size() != chunk.size()) {
      return false;
    }
    for (int axis = 0; axis < chunk.size(); axis++) {
      long end = (position.get(axis) + 1) * chunk.get(axis);
      Map.Entry<Long, Long> cut = cuts.get(axis).ceilingEntry(moment);
      long least = Math.min(earlier.get(axis), cut == null ? end : cut.getValue());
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
