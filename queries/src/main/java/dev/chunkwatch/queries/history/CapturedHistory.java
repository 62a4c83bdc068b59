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
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns a generation's events into the datasets and writes that salvage needs. Only the datasets
 * are kept in memory. Writes to data that the job later deleted or shrank away are left out, so
 * that salvage does not bring it back.
 */
final class CapturedHistory implements WriteHistory {
  /**
   * The storage of the contiguous dataset at {@code address}, known from sequence number {@code
   * since}.
   */
  private record Extent(long address, long end, long since) {}

  private interface Visitor {
    void visit(long sequence, String writer, Object body);
  }

  private final FileGeneration generation;
  private final boolean complete;
  private final Map<Long, CapturedDataset> byAddress = new LinkedHashMap<>();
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

  /** The paths of the datasets that {@link #datasets} must leave out. */
  List<String> undescribedDatasets() {
    return byAddress.values().stream()
        .filter(d -> !d.isFullyDescribed())
        .map(CapturedDataset::path)
        .toList();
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
    Map<String, WriteAttribution> announced = new HashMap<>();
    Map<Long, List<Long>> shapes = new HashMap<>();
    forEachEvent(
        (sequence, writer, body) -> {
          if (body instanceof WriteAttribution attribution) {
            announced.put(writer, attribution);
          } else if (body instanceof DatasetLayout layout) {
            shapes.put(layout.getDataset(), layout.getShape());
          } else if (body instanceof DatasetResize resize) {
            shapes.put(resize.getDataset(), resize.getShape());
          } else if (body instanceof RangeWrite write) {
            WriteAttribution attribution = announced.remove(writer);
            // Drop the digest: it would confirm a chunk whose later rows were still in the writer's
            // cache.
            if (attribution != null
                && !generation.closed()
                && isUnfinished(sequence, attribution, shapes)) {
              write.setDigest(null);
            }
            originOf(sequence, write, attribution)
                .ifPresent(origin -> visitor.accept(write(write, origin)));
          }
        });
  }

  private boolean isUnfinished(
      long sequence, WriteAttribution chunk, Map<Long, List<Long>> shapes) {
    CapturedDataset dataset = byAddress.get(chunk.getDataset());
    List<Long> shape = shapes.get(chunk.getDataset());
    return dataset != null
        && shape != null
        && dataset.outgrew(sequence, shape, chunk.getPosition());
  }

  /** Visits every write that no restore has undone, even if {@link #forEachWrite} leaves it out. */
  void forEachRawWrite(Consumer<Write> visitor) throws IOException {
    long[] writes = {0};
    forEachEvent(
        (sequence, writer, body) -> {
          if (body instanceof RangeWrite write && !generation.isUndone(writes[0]++)) {
            visitor.accept(write(write, new Unknown()));
          }
        });
  }

  private static Write write(RangeWrite write, Origin origin) {
    Integer digest = write.getDigest();
    OptionalInt crc32c = digest == null ? OptionalInt.empty() : OptionalInt.of(digest);
    return new Write(write.getOffset(), write.getLength(), crc32c, origin);
  }

  private Optional<Origin> originOf(
      long sequence, RangeWrite write, @Nullable WriteAttribution attribution) {
    Map.Entry<Long, Extent> below = extents.floorEntry(write.getOffset());
    Extent extent =
        below != null && write.getOffset() + write.getLength() <= below.getValue().end()
            ? below.getValue()
            : null;
    if (attribution == null || attribution.getOffset() != write.getOffset()) {
      return extent != null && sequence > extent.since()
          ? owner(extent.address(), sequence, List.of())
              .map(path -> new Placed(path, List.of(), 0, sequence < lastWriterSince))
          : Optional.of(new Unknown());
    }
    List<Long> position = List.copyOf(attribution.getPosition());
    boolean placed =
        !position.isEmpty() || (extent != null && extent.address() == attribution.getDataset());
    return owner(attribution.getDataset(), sequence, position)
        .map(
            path ->
                placed
                    ? new Placed(path, position, attribution.getMask(), sequence < lastWriterSince)
                    : new During(path));
  }

  private Optional<String> owner(long address, long sequence, List<Long> position) {
    return Optional.ofNullable(byAddress.get(address))
        .filter(dataset -> dataset.keeps(sequence, position))
        .map(CapturedDataset::path);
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
    } else if (body instanceof DatasetStorage storage) {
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
