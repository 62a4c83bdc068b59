package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.DatasetLayout;
import dev.chunkwatch.avro.DatasetResize;
import dev.chunkwatch.avro.DatasetStorage;
import dev.chunkwatch.avro.DatasetType;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.LinkMove;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.WriteAttribution;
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
 * A generation's events as salvage wants them. Only the datasets are kept in memory. Writes to what
 * the job later deleted or cut away are left out, lest they come back.
 */
public final class CapturedHistory implements WriteHistory {
  /** The room of a contiguous dataset, and the moment from which it is known to be that. */
  private record Room(long address, long end, long since) {}

  private interface Visitor {
    void visit(long moment, String writer, Object body);
  }

  private final FileGeneration generation;
  private final boolean complete;
  private final Map<Long, CapturedDataset> byAddress = new LinkedHashMap<>();
  private final NavigableMap<Long, Room> rooms = new TreeMap<>();
  private final Map<Long, ByteArrayOutputStream> types = new HashMap<>();
  private final Set<String> disturbed = new HashSet<>();
  private final Set<String> earlier = new HashSet<>();
  private final Map<String, Long> roomByPath = new HashMap<>();

  /** The last process to change a dataset, and the moment at which it took over. */
  private String lastWriter = "";

  private long takeover;

  public CapturedHistory(FileGeneration generation, boolean complete) throws IOException {
    this.generation = generation;
    this.complete = complete;
    forEachEvent((moment, writer, body) -> learn(moment, writer, body));
    byAddress.values().removeIf(dataset -> dataset.path().isEmpty());
    for (CapturedDataset dataset : byAddress.values()) {
      if (dataset.wasCut()) {
        disturbed.add(dataset.path());
      }
      if (dataset.describedAt() < takeover) {
        earlier.add(dataset.path());
      }
    }
    rooms.forEach(
        (offset, room) ->
            Optional.ofNullable(byAddress.get(room.address()))
                .ifPresent(dataset -> roomByPath.put(dataset.path(), offset)));
  }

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
        .filter(CapturedDataset::isWhole)
        .map(CapturedDataset::lastSeen)
        .toList();
  }

  /** The paths of those that {@link #datasets} must leave out. */
  public List<String> unrecorded() {
    return byAddress.values().stream()
        .filter(d -> !d.isWhole())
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
  public OptionalLong room(String path) {
    Long offset = roomByPath.get(path);
    return offset == null ? OptionalLong.empty() : OptionalLong.of(offset);
  }

  @Override
  public void forEachWrite(Consumer<Write> visitor) throws IOException {
    Map<String, WriteAttribution> announced = new HashMap<>();
    Map<Long, List<Long>> shapes = new HashMap<>();
    forEachEvent(
        (moment, writer, body) -> {
          if (body instanceof WriteAttribution attribution) {
            announced.put(writer, attribution);
          } else if (body instanceof DatasetLayout layout) {
            shapes.put(layout.getDataset(), layout.getShape());
          } else if (body instanceof DatasetResize resize) {
            shapes.put(resize.getDataset(), resize.getShape());
          } else if (body instanceof RangeWrite write) {
            WriteAttribution said = announced.remove(writer);
            // A digest would vouch for a chunk whose later rows were still in the writer's cache.
            if (said != null && !generation.closed() && isUnfinished(moment, said, shapes)) {
              write.setDigest(null);
            }
            originOf(moment, write, said).ifPresent(origin -> visitor.accept(write(write, origin)));
          }
        });
  }

  private boolean isUnfinished(long moment, WriteAttribution chunk, Map<Long, List<Long>> shapes) {
    CapturedDataset dataset = byAddress.get(chunk.getDataset());
    List<Long> shape = shapes.get(chunk.getDataset());
    return dataset != null && shape != null && dataset.outgrew(moment, shape, chunk.getPosition());
  }

  /** Those that {@link #forEachWrite} leaves out too. */
  void forEachRawWrite(Consumer<Write> visitor) throws IOException {
    forEachEvent(
        (moment, writer, body) -> {
          if (body instanceof RangeWrite write) {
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
      long moment, RangeWrite write, @Nullable WriteAttribution said) {
    Map.Entry<Long, Room> below = rooms.floorEntry(write.getOffset());
    Room room =
        below != null && write.getOffset() + write.getLength() <= below.getValue().end()
            ? below.getValue()
            : null;
    if (said == null || said.getOffset() != write.getOffset()) {
      return room != null && moment > room.since()
          ? owner(room.address(), moment, List.of())
              .map(path -> new Placed(path, List.of(), 0, moment < takeover))
          : Optional.of(new Unknown());
    }
    List<Long> position = List.copyOf(said.getPosition());
    boolean placed = !position.isEmpty() || (room != null && room.address() == said.getDataset());
    return owner(said.getDataset(), moment, position)
        .map(
            path ->
                placed
                    ? new Placed(path, position, said.getMask(), moment < takeover)
                    : new During(path));
  }

  private Optional<String> owner(long address, long moment, List<Long> position) {
    return Optional.ofNullable(byAddress.get(address))
        .filter(dataset -> dataset.keeps(moment, position))
        .map(CapturedDataset::path);
  }

  private void learn(long moment, String writer, Object body) {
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
      takeover = writer.equals(lastWriter) ? takeover : moment;
      lastWriter = writer;
      describe(moment, layout);
    } else if (body instanceof DatasetResize resize) {
      Optional.ofNullable(byAddress.get(resize.getDataset()))
          .ifPresent(dataset -> dataset.resize(moment, resize.getShape()));
    } else if (body instanceof DatasetStorage storage) {
      long end = storage.getOffset() + storage.getLength();
      Room room = new Room(storage.getDataset(), end, moment);
      Room known = rooms.get(storage.getOffset());
      if (known == null || known.address() != room.address() || known.end() != end) {
        rooms.subMap(storage.getOffset(), Math.max(storage.getOffset(), end)).clear();
        rooms.put(storage.getOffset(), room);
      }
    } else if (body instanceof LinkMove move) {
      move(normal(move.getSource()), normal(move.getDestination()));
    }
  }

  private void describe(long moment, DatasetLayout layout) {
    ByteArrayOutputStream type = types.remove(layout.getDataset());
    CapturedDataset known = byAddress.get(layout.getDataset());
    if (known != null && !layout.getCreated() && known.isLike(layout)) {
      known.described(moment);
      known.resize(moment, layout.getShape());
      known.moveTo(layout.getPath().isEmpty() ? known.path() : layout.getPath());
      return;
    }
    if (known != null) {
      rooms.values().removeIf(room -> room.address() == layout.getDataset());
    }
    ByteBuffer encoded = ByteBuffer.wrap(type == null ? new byte[0] : type.toByteArray());
    byAddress.put(layout.getDataset(), new CapturedDataset(moment, layout, encoded));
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

  /** HDF5 ignores repeated slashes and dots. */
  private static String normal(String path) {
    return Arrays.stream(path.split("/", -1))
        .filter(name -> !name.isEmpty() && !name.equals("."))
        .map(name -> "/" + name)
        .collect(Collectors.joining());
  }

  private void forEachEvent(Visitor visitor) throws IOException {
    long[] moment = {0};
    generation.forEach(
        batch -> {
          for (Event event : batch.getEvents()) {
            visitor.visit(moment[0]++, batch.getWriter().getId(), event.getBody());
          }
        });
  }
}
