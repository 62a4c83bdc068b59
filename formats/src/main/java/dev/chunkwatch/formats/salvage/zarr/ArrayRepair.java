package dev.chunkwatch.formats.salvage.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.ZeroRuns;
import dev.chunkwatch.formats.salvage.zarr.ShardReader.Extent;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.codec.ShardLayout;
import dev.chunkwatch.formats.zarr.metadata.ArrayMetadata;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import dev.chunkwatch.formats.zarr.metadata.Regions;
import dev.chunkwatch.formats.zarr.metadata.ZarrGrid;
import dev.chunkwatch.formats.zarr.metadata.ZarrNode;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Rewrites the damaged shards of one array, and counts what they and its damaged chunks held. */
final class ArrayRepair {
  private static final int MAX_SHARDS_TRIED = 64;
  private static final int MAX_REGIONS = 10_000;

  private final String name;
  private final Path folder;
  private final ArrayMetadata metadata;
  private final List<Long> shape;
  private final String fill;
  private final Optional<ShardLayout> sharding;
  private final SalvageNotes notes;
  private final Tally recovered = new Tally();
  private final Tally inferred = new Tally();
  private final Tally lost = new Tally();

  ArrayRepair(Path store, String name, SalvageNotes notes) throws IOException, Defect {
    this.name = name;
    this.notes = notes;
    folder = store.resolve(name);
    boolean v3 = Files.exists(folder.resolve(MetadataDocuments.V3));
    String key = v3 ? MetadataDocuments.V3 : MetadataDocuments.ARRAY;
    JsonNode document = MetadataJson.parse(key, Files.readAllBytes(folder.resolve(key)));
    metadata =
        new ZarrNode(v3 ? Format.ZARR3 : Format.ZARR2, true, document, MissingNode.getInstance())
            .array((StorageEntry.Folder) Location.of(folder).entry());
    shape = Arrays.stream(MetadataJson.sizes(document.path("shape"), "shape")).boxed().toList();
    sharding = ShardLayout.of(metadata);
    JsonNode declared = document.path("fill_value");
    fill = declared.isNull() || declared.isMissingNode() ? "0" : declared.toString();
  }

  Path fileOf(List<Long> position) {
    return folder.resolve(
        metadata.keyLevels().stream()
            .map(level -> level.name(position))
            .collect(Collectors.joining("/")));
  }

  /** The finding that a chunk or shard is not as written; empty if the array has no such place. */
  Optional<Finding> mismatchAt(List<Long> position) {
    if (position.size() != shape.size()) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            FindingKind.CONTENT_MISMATCH,
            Outcome.DAMAGED,
            name,
            position,
            metadata.grid().region(position),
            "it differs from what was written"));
  }

  /**
   * Writes what is sound of a damaged chunk or shard. False if nothing is.
   *
   * @param differs whether it is known to differ from what was written, even where it decodes
   */
  boolean repair(List<Long> position, boolean differs, FileChannel out) throws IOException {
    List<Range> region = metadata.grid().region(position);
    if (sharding.isEmpty()) {
      lost.add(region);
      return false;
    }
    ShardLayout layout = sharding.get();
    try (ByteSource bytes = Location.of(fileOf(position)).open()) {
      ShardReader reader = new ShardReader(layout, new SalvageInput(bytes, work -> {}));
      Optional<long[]> index = reader.index();
      Map<Integer, Extent> kept =
          index.isPresent() ? byIndex(reader, index.get()) : inOrder(reader, region);
      ZeroRuns zeros = new ZeroRuns(reader.shard(), bytes.size()).keepLostBlocks(at -> false);
      for (int cell = 0; cell < layout.cells(); cell++) {
        Extent chunk = kept.get(cell);
        if (chunk != null) {
          boolean zeroed = zeros.overlaps(chunk.offset(), chunk.length());
          if (zeroed) {
            notes.add(ZeroRuns.NOTE);
          }
          if (differs && index.isPresent()) {
            notes.mayHoldDamage("a check found wrong bytes in a shard, but not in which chunk");
          }
          (index.isPresent() && !zeroed && !differs ? recovered : inferred)
              .add(regionOf(layout, region, cell));
        } else if (index.isEmpty() || index.get()[2 * cell] != ShardLayout.NOT_STORED) {
          lost.add(regionOf(layout, region, cell));
        }
      }
      write(reader, kept, out);
      return !kept.isEmpty();
    }
  }

  /** Counts a chunk or shard whose file is gone. */
  void lose(List<Long> position) {
    lost.add(metadata.grid().region(position));
  }

  SalvageReport.Array report() {
    if (lost.chunks > 0) {
      notes.add(
          "lost values of %s read as %s%s"
              .formatted(
                  name.isEmpty() ? "the array" : name,
                  fill.equals("\"NaN\"") ? "NaN" : fill,
                  fill.equals("\"NaN\"")
                      ? ""
                      : ", the fill value, which may look like data; a time then reads as a date, such as the one in its units"));
    }
    return new SalvageReport.Array(name, shape, recovered.part(), inferred.part(), lost.part());
  }

  private static Map<Integer, Extent> byIndex(ShardReader reader, long[] index) throws IOException {
    Map<Integer, Extent> kept = new HashMap<>();
    for (int cell = 0; cell < index.length / 2; cell++) {
      Extent chunk = new Extent(index[2 * cell], index[2 * cell + 1]);
      if (reader.decodes(chunk)) {
        kept.put(cell, chunk);
      }
    }
    return kept;
  }

  private Map<Integer, Extent> inOrder(ShardReader reader, List<Range> region) throws IOException {
    List<Extent> found = reader.carve();
    List<Integer> order = writeOrder(reader.layout());
    List<Integer> inside =
        order.stream()
            .filter(cell -> !Regions.isEmpty(regionOf(reader.layout(), region, cell)))
            .toList();
    // Some writers also store the chunks that lie beyond the array's edge.
    List<Integer> cells = found.size() <= inside.size() ? inside : order;
    Map<Integer, Extent> kept = new HashMap<>();
    if (found.size() > cells.size()) {
      notes.unplaced(found.size(), found.stream().mapToLong(Extent::length).sum());
      notes.add("chunks of a shard without an index are left out, since their order is not known");
    } else if (!found.isEmpty()) {
      IntStream.range(0, found.size()).forEach(i -> kept.put(cells.get(i), found.get(i)));
      notes.add(
          "a shard had no index, so its chunks are placed in the order they were written; that is"
              + " wrong if the writer skipped one, as many do with a chunk of fill values");
    }
    return kept;
  }

  /**
   * The cells in the order that the writer stores them, or none if that is not known. Writers
   * differ, so the array's whole shards must show it and agree, unless a shard is a single row.
   */
  private List<Integer> writeOrder(ShardLayout layout) throws IOException {
    List<Integer> cells = IntStream.range(0, layout.cells()).boxed().toList();
    List<Integer> seen = null;
    ZarrGrid shards = metadata.grid();
    for (long i = 0; i < Math.min(shards.cells(), MAX_SHARDS_TRIED); i++) {
      Optional<long[]> index = wholeIndex(layout, fileOf(shards.position(i)));
      if (index.isPresent()) {
        List<Integer> order =
            cells.stream().sorted(Comparator.comparingLong(c -> index.get()[2 * c])).toList();
        if (seen != null && !seen.equals(order)) {
          return List.of();
        }
        seen = order;
      }
    }
    if (seen != null) {
      return seen;
    }
    return layout.grid().counts().stream().filter(n -> n > 1).count() <= 1 ? cells : List.of();
  }

  private static Optional<long[]> wholeIndex(ShardLayout layout, Path shard) throws IOException {
    if (!Files.isRegularFile(shard)) {
      return Optional.empty();
    }
    try (ByteSource bytes = Location.of(shard).open()) {
      return new ShardReader(layout, new SalvageInput(bytes, work -> {}))
          .index()
          .filter(entries -> Arrays.stream(entries).noneMatch(n -> n == ShardLayout.NOT_STORED));
    }
  }

  private static List<Range> regionOf(ShardLayout layout, List<Range> shard, int cell) {
    return Regions.within(shard, layout.grid().region(layout.grid().position(cell)));
  }

  private static void write(ShardReader reader, Map<Integer, Extent> kept, FileChannel out)
      throws IOException {
    ShardLayout layout = reader.layout();
    long[] index = new long[2 * layout.cells()];
    Arrays.fill(index, ShardLayout.NOT_STORED);
    out.position(layout.indexFirst() ? layout.indexBytes() : 0);
    for (int cell = 0; cell < layout.cells(); cell++) {
      Extent chunk = kept.get(cell);
      if (chunk != null) {
        index[2 * cell] = out.position();
        index[2 * cell + 1] = chunk.length();
        StoreCopy.writeAll(out, reader.shard().read(chunk.offset(), chunk.length()));
      }
    }
    StoreCopy.writeAll(layout.indexFirst() ? out.position(0) : out, layout.encodeIndex(index));
  }

  /** Counts chunks, and joins each to the box before it if they meet along one axis. */
  private static final class Tally {
    private final List<List<Range>> regions = new ArrayList<>();
    private long chunks;
    private long leftOut;

    void add(List<Range> region) {
      if (Regions.isEmpty(region)) {
        return;
      }
      chunks++;
      List<Range> box = region;
      while (!regions.isEmpty()) {
        Optional<List<Range>> joined = join(regions.get(regions.size() - 1), box);
        if (joined.isEmpty()) {
          break;
        }
        box = joined.get();
        regions.remove(regions.size() - 1);
      }
      if (regions.size() < MAX_REGIONS) {
        regions.add(box);
      } else {
        leftOut++;
      }
    }

    SalvageReport.Part part() {
      return new SalvageReport.Part(chunks, regions, leftOut);
    }

    private static Optional<List<Range>> join(List<Range> first, List<Range> second) {
      int[] differing =
          IntStream.range(0, first.size())
              .filter(i -> !first.get(i).equals(second.get(i)))
              .toArray();
      if (differing.length != 1
          || first.get(differing[0]).stop() != second.get(differing[0]).start()) {
        return Optional.empty();
      }
      int axis = differing[0];
      List<Range> joined = new ArrayList<>(first);
      joined.set(axis, new Range(first.get(axis).start(), second.get(axis).stop()));
      return Optional.of(joined);
    }
  }
}
