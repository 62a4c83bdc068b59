package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.DatasetLayout;
import dev.chunkwatch.avro.DatasetResize;
import dev.chunkwatch.avro.DatasetStorage;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.WriteAttribution;
import dev.chunkwatch.formats.salvage.WriteHistory.During;
import dev.chunkwatch.formats.salvage.WriteHistory.Origin;
import dev.chunkwatch.formats.salvage.WriteHistory.Placed;
import dev.chunkwatch.formats.salvage.WriteHistory.RankPart;
import dev.chunkwatch.formats.salvage.WriteHistory.RankSpace;
import dev.chunkwatch.formats.salvage.WriteHistory.Unknown;
import dev.chunkwatch.formats.salvage.WriteHistory.Write;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One pass over a history whose datasets are known, which says what each write was for. */
final class WriteOrigins {
  /**
   * The storage of the contiguous dataset at {@code address}, known from sequence number {@code
   * since}.
   */
  record Extent(long address, long end, long since) {}

  private final Map<Long, CapturedDataset> byAddress;
  private final NavigableMap<Long, Extent> extents;
  private final long lastWriterSince;
  private final boolean closed;
  private final Consumer<Write> visitor;
  private final Map<String, WriteAttribution> announced = new HashMap<>();
  private final Map<Long, List<Long>> shapes = new HashMap<>();
  private final CopiedWrites copied = new CopiedWrites();

  WriteOrigins(
      Map<Long, CapturedDataset> byAddress,
      NavigableMap<Long, Extent> extents,
      long lastWriterSince,
      boolean closed,
      Consumer<Write> visitor) {
    this.byAddress = byAddress;
    this.extents = extents;
    this.lastWriterSince = lastWriterSince;
    this.closed = closed;
    this.visitor = visitor;
  }

  static Write write(RangeWrite write, Origin origin) {
    Integer digest = write.getDigest();
    OptionalInt crc32c = digest == null ? OptionalInt.empty() : OptionalInt.of(digest);
    return new Write(write.getOffset(), write.getLength(), crc32c, origin);
  }

  void accept(long sequence, String writer, Object body) {
    if (body instanceof WriteAttribution attribution) {
      announced.put(writer, attribution);
    } else if (body instanceof DatasetLayout layout) {
      shapes.put(layout.getDataset(), layout.getShape());
    } else if (body instanceof DatasetResize resize) {
      shapes.put(resize.getDataset(), resize.getShape());
    } else if (body instanceof DatasetStorage storage) {
      acceptStorage(sequence, storage);
    } else if (body instanceof RangeWrite write) {
      WriteAttribution attribution = announced.remove(writer);
      boolean applies = attribution != null && attribution.getOffset() == write.getOffset();
      acceptWrite(sequence, write, applies ? attribution : null);
    }
  }

  private void acceptStorage(long sequence, DatasetStorage storage) {
    List<Long> position = List.copyOf(storage.getPosition());
    if (CapturedDataset.isParallel(storage.getDataset())) {
      pathOf(storage.getDataset())
          .map(path -> new RankSpace(path, position))
          .ifPresent(
              place ->
                  visitor.accept(
                      new Write(
                          storage.getOffset(), storage.getLength(), OptionalInt.empty(), place)));
    } else if (storage.getIndirect()) {
      for (RangeWrite write : copied.takeWithin(storage)) {
        acceptWrite(
            sequence,
            write,
            new WriteAttribution(
                storage.getDataset(), write.getOffset(), storage.getMask(), position));
      }
    }
  }

  private void acceptWrite(
      long sequence, RangeWrite write, @Nullable WriteAttribution attribution) {
    if (attribution != null && attribution.getDataset() == CopiedWrites.ANY_COPY) {
      copied.add(write);
      return;
    }
    // Drop the digest: it would confirm a chunk whose later rows were still in the writer's cache.
    if (attribution != null && !closed && isUnfinished(sequence, attribution)) {
      write.setDigest(null);
    }
    originOf(sequence, write, attribution)
        .ifPresent(origin -> visitor.accept(write(write, origin)));
  }

  private boolean isUnfinished(long sequence, WriteAttribution chunk) {
    CapturedDataset dataset = byAddress.get(chunk.getDataset());
    List<Long> shape = shapes.get(chunk.getDataset());
    return dataset != null
        && shape != null
        && dataset.outgrew(sequence, shape, chunk.getPosition());
  }

  private Optional<Origin> originOf(
      long sequence, RangeWrite write, @Nullable WriteAttribution attribution) {
    Map.Entry<Long, Extent> below = extents.floorEntry(write.getOffset());
    Extent extent =
        below != null && write.getOffset() + write.getLength() <= below.getValue().end()
            ? below.getValue()
            : null;
    if (attribution == null) {
      return extent != null
              && sequence > extent.since()
              && !CapturedDataset.isParallel(extent.address())
          ? owner(extent.address(), sequence, List.of())
              .map(path -> new Placed(path, List.of(), 0, sequence < lastWriterSince))
          : Optional.of(new Unknown());
    } else if (CapturedDataset.isParallel(attribution.getDataset())) {
      // The log may have one rank's write before another's description, so its order says nothing.
      return pathOf(attribution.getDataset()).map(RankPart::new);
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

  private Optional<String> pathOf(long address) {
    return Optional.ofNullable(byAddress.get(address)).map(CapturedDataset::path);
  }

  private Optional<String> owner(long address, long sequence, List<Long> position) {
    return Optional.ofNullable(byAddress.get(address))
        .filter(dataset -> dataset.keeps(sequence, position))
        .map(CapturedDataset::path);
  }
}
