package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.DatasetLayout;
import dev.chunkwatch.avro.DatasetResize;
import dev.chunkwatch.avro.DatasetStorage;
import dev.chunkwatch.avro.DatasetType;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.LinkMove;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.WriteAttribution;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.queries.history.WriteOrigins.Extent;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Turns a generation's events into the datasets and writes that salvage needs. Only the datasets
 * are kept in memory. Writes to data that the job later deleted or shrank away are left out, so
 * that salvage does not bring it back.
 */
final class CapturedHistory implements WriteHistory {
  private interface Visitor {
    void visit(long sequence, String writer, Object body);
  }

  private final FileGeneration generation;
  private final boolean complete;
  private final Map<Long, CapturedDataset> byAddress = new LinkedHashMap<>();
  private final Map<String, CapturedDataset> byPath = new HashMap<>();
  private final NavigableMap<Long, Extent> extents = new TreeMap<>();
  private final Map<Long, ByteArrayOutputStream> types = new HashMap<>();
  private final Set<String> disturbed = new HashSet<>();
  private final Set<String> earlier = new HashSet<>();
  private final Map<String, Long> offsetByPath = new HashMap<>();

  /** The last process to change a dataset, and the sequence number at which it began to. */
  private String lastWriter = "";

  private long lastWriterSince;

  CapturedHistory(FileGeneration generation, boolean complete) throws IOException {
    this.generation = generation;
    this.complete = complete;
    forEachEvent((sequence, writer, body) -> learn(sequence, writer, body));
    byAddress.values().removeIf(dataset -> dataset.path().isEmpty());
    for (CapturedDataset dataset : byAddress.values()) {
      byPath.put(dataset.path(), dataset);
      if (dataset.wasShrunk()) {
        disturbed.add(dataset.path());
      }
      if (dataset.describedAt() < lastWriterSince) {
        earlier.add(dataset.path());
      }
    }
    extents.forEach(
        (offset, extent) ->
            Optional.ofNullable(byAddress.get(extent.address()))
                .ifPresent(dataset -> offsetByPath.put(dataset.path(), offset)));
  }

  /** Whether salvage uses events with this body. */
  static boolean needs(Object body) {
    return body instanceof RangeWrite
        || body instanceof WriteAttribution
        || body instanceof DatasetResize
        || body instanceof DatasetType
        || body instanceof DatasetLayout
        || body instanceof DatasetStorage
        || body instanceof LinkMove;
  }

  @Override
  public List<Dataset> datasets() {
    return byAddress.values().stream()
        .filter(CapturedDataset::isFullyDescribed)
        .map(CapturedDataset::lastSeen)
        .toList();
  }

  @Override
  public List<Long> writtenShape(Dataset dataset) {
    CapturedDataset captured = byPath.get(dataset.path());
    List<Long> written = captured == null ? List.of() : captured.writtenShape();
    return written.size() == dataset.shape().size() ? written : dataset.shape();
  }

  @Override
  public boolean isParallel(Dataset dataset) {
    CapturedDataset captured = byPath.get(dataset.path());
    return captured != null && captured.isParallel();
  }

  @Override
  public Map<String, String> leftOut() {
    Map<String, String> reasons = new LinkedHashMap<>();
    byAddress.values().forEach(it -> it.whyLeftOut().ifPresent(why -> reasons.put(it.path(), why)));
    return reasons;
  }

  @Override
  public boolean complete() {
    return complete;
  }

  @Override
  public boolean closed() {
    return generation.closed();
  }

  @Override
  public boolean disturbed(String path) {
    return disturbed.contains(path)
        || (path.lastIndexOf('/') > 0 && disturbed(path.substring(0, path.lastIndexOf('/'))));
  }

  @Override
  public boolean isEarlier(String path) {
    return earlier.contains(path);
  }

  @Override
  public OptionalLong allocatedOffset(String path) {
    Long offset = offsetByPath.get(path);
    return offset == null ? OptionalLong.empty() : OptionalLong.of(offset);
  }

  @Override
  public void forEachWrite(Consumer<Write> visitor) throws IOException {
    forEachEvent(
        new WriteOrigins(byAddress, extents, lastWriterSince, generation.closed(), visitor)
            ::accept);
  }

  /**
   * Visits the writes that the file should hold, even those that {@link #forEachWrite} leaves out.
   *
   * @param asLeft whether a restore that nobody has written after counts as undone
   */
  void forEachRawWrite(boolean asLeft, Consumer<Write> visitor) throws IOException {
    if (byAddress.values().stream().anyMatch(CapturedDataset::isParallel) && !closed()) {
      // The log may have one rank's fill values after another's data, so only the data counts.
      forEachWrite(
          write -> {
            if (write.origin() instanceof RankPart) {
              visitor.accept(write);
            }
          });
      return;
    }
    long[] writes = {0};
    forEachEvent(
        (sequence, writer, body) -> {
          if (body instanceof RangeWrite write && !generation.isUndone(writes[0]++, asLeft)) {
            visitor.accept(WriteOrigins.write(write, new Unknown()));
          }
        });
  }

  private void learn(long sequence, String writer, Object body) {
    if (body instanceof DatasetType type) {
      if (type.getOffset() == 0) {
        types.remove(type.getDataset());
      }
      byte[] part = new byte[type.getPart().remaining()];
      type.getPart().get(part);
      types
          .computeIfAbsent(type.getDataset(), unused -> new ByteArrayOutputStream())
          .writeBytes(part);
    } else if (body instanceof DatasetLayout layout) {
      lastWriterSince = writer.equals(lastWriter) ? lastWriterSince : sequence;
      lastWriter = writer;
      describe(sequence, layout);
    } else if (body instanceof DatasetResize resize) {
      Optional.ofNullable(byAddress.get(resize.getDataset()))
          .ifPresent(dataset -> dataset.resize(sequence, resize.getShape()));
    } else if (body instanceof WriteAttribution write) {
      Optional.ofNullable(byAddress.get(write.getDataset()))
          .ifPresent(dataset -> dataset.wroteChunk(write.getPosition()));
    } else if (body instanceof DatasetStorage storage && storage.getOffset() < 0) {
      Optional.ofNullable(byAddress.get(storage.getDataset()))
          .ifPresent(CapturedDataset::setUnlisted);
    } else if (body instanceof DatasetStorage storage && storage.getPosition().isEmpty()) {
      long end = storage.getOffset() + storage.getLength();
      Extent extent = new Extent(storage.getDataset(), end, sequence);
      Extent known = extents.get(storage.getOffset());
      if (known == null || known.address() != extent.address() || known.end() != end) {
        extents.subMap(storage.getOffset(), Math.max(storage.getOffset(), end)).clear();
        extents.put(storage.getOffset(), extent);
      }
    } else if (body instanceof LinkMove move) {
      move(normalize(move.getSource()), normalize(move.getDestination()));
    }
  }

  private void describe(long sequence, DatasetLayout layout) {
    ByteArrayOutputStream type = types.remove(layout.getDataset());
    CapturedDataset known = byAddress.get(layout.getDataset());
    if (known != null && !layout.getCreated() && known.hasSameLayout(layout)) {
      known.described(sequence);
      known.resize(sequence, layout.getShape());
      known.moveTo(layout.getPath().isEmpty() ? known.path() : layout.getPath());
      return;
    }
    if (known != null) {
      extents.values().removeIf(extent -> extent.address() == layout.getDataset());
    }
    ByteBuffer encoded = ByteBuffer.wrap(type == null ? new byte[0] : type.toByteArray());
    byAddress.put(layout.getDataset(), new CapturedDataset(sequence, layout, encoded));
  }

  private void move(String from, String to) {
    disturbed.add(from);
    for (CapturedDataset dataset : byAddress.values()) {
      String path = dataset.path();
      if (!from.isEmpty() && (path.equals(from) || path.startsWith(from + "/"))) {
        dataset.moveTo(to.isEmpty() ? "" : to + path.substring(from.length()));
      }
    }
  }

  /** Removes repeated slashes and dots, which HDF5 ignores. */
  private static String normalize(String path) {
    return Arrays.stream(path.split("/", -1))
        .filter(name -> !name.isEmpty() && !name.equals("."))
        .map(name -> "/" + name)
        .collect(Collectors.joining());
  }

  private void forEachEvent(Visitor visitor) throws IOException {
    long[] sequence = {0};
    generation.forEach(
        batch -> {
          for (Event event : batch.getEvents()) {
            visitor.visit(sequence[0]++, batch.getWriter().getId(), event.getBody());
          }
        });
  }
}
