package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Datasets that a file is expected to hold.
 *
 * @param addresses where the first data of each lies in the sibling, by path
 * @param sibling the file that they were read from, in which case they are all that there are
 */
public record ExpectedLayouts(
    List<WriteHistory.Dataset> datasets, Map<String, Long> addresses, Optional<Location> sibling) {
  public static final ExpectedLayouts NONE =
      new ExpectedLayouts(List.of(), Map.of(), Optional.empty());

  private static final Pattern NUMBER = Pattern.compile("([<>]?)([iu][1248]|f[48])");
  private static final int OPTIONAL = 1;

  public boolean fromSibling() {
    return sibling.isPresent();
  }

  /** The layouts of a healthy file's datasets, without its attributes and values. */
  public static ExpectedLayouts like(Location sibling) throws IOException, Defect {
    try (ByteSource source = sibling.open()) {
      Hdf5File file = Hdf5File.open(source);
      ObjectTree tree = new ObjectTree(file, new SalvageNotes());
      if (!tree.hasOwnRoot()) {
        throw Defect.damaged(FindingKind.BAD_METADATA, "its root group cannot be read");
      }
      List<WriteHistory.Dataset> datasets = new ArrayList<>();
      Map<String, Long> addresses = new HashMap<>();
      for (DatasetRecovery recovery : tree.datasets()) {
        if (recovery.holdsItsOwnData()) {
          datasets.add(describe(file, recovery));
          Layout layout = recovery.dataset().layout();
          if (layout instanceof Layout.Chunked chunked) {
            new ChunkIndex(file, recovery.dataset(), chunked)
                .forEach(
                    chunk -> addresses.putIfAbsent(recovery.name(), chunk.address()), lost -> {});
          } else if (layout instanceof Layout.Contiguous whole
              && recovery.dataset().isStoredWhole()) {
            addresses.put(recovery.name(), whole.address());
          }
        }
      }
      return new ExpectedLayouts(datasets, addresses, Optional.of(sibling));
    }
  }

  /**
   * One dataset of numbers that grows along its first dimension.
   *
   * @param type as NumPy spells it, such as {@code <f8}
   * @param row the sizes of the other dimensions
   * @param filters of shuffle, gzip and fletcher32, in the order they were applied
   * @throws IllegalArgumentException with a sentence for the user
   */
  public static ExpectedLayouts of(
      String path, String type, List<Long> chunk, List<Long> row, List<String> filters) {
    Matcher number = NUMBER.matcher(type);
    if (!number.matches()) {
      throw new IllegalArgumentException(
          "the type "
              + type
              + " is not one of i1 to i8, u1 to u8, f4 and f8, after an optional < or >");
    }
    if (chunk.size() != row.size() + 1
        || Stream.concat(chunk.stream(), row.stream()).anyMatch(size -> size <= 0)) {
      throw new IllegalArgumentException(
          "a chunk needs one size more than a row, and all must be positive");
    }
    int size = number.group(2).charAt(1) - '0';
    ByteBuffer encoded =
        MessageEncoder.number(number.group(2).charAt(0), size, number.group(1).equals(">"));
    WriteHistory.Dataset dataset =
        new WriteHistory.Dataset(
            path,
            withPrefix(encoded),
            prepend(0, row),
            prepend(WriteHistory.UNLIMITED, row),
            WriteHistory.Storage.CHUNKED,
            chunk,
            filters.stream().map(name -> filter(name, size)).toList(),
            ByteBuffer.allocate(0));
    return new ExpectedLayouts(List.of(dataset), Map.of(), Optional.empty());
  }

  private static WriteHistory.Filter filter(String name, long elementSize) {
    return switch (name) {
      case "gzip" -> new WriteHistory.Filter(Filter.DEFLATE, OPTIONAL, List.of(4L));
      case "shuffle" -> new WriteHistory.Filter(Filter.SHUFFLE, OPTIONAL, List.of(elementSize));
      case "fletcher32" -> new WriteHistory.Filter(Filter.FLETCHER32, 0, List.of());
      default ->
          throw new IllegalArgumentException(
              "the filter " + name + " is not one of shuffle, gzip and fletcher32");
    };
  }

  /** The layout of a dataset, with nothing along the dimension that grows. */
  public static WriteHistory.Dataset describe(Hdf5File file, DatasetRecovery recovery)
      throws Defect {
    Dataset dataset = recovery.dataset();
    List<Long> shape = new ArrayList<>(dataset.space().shape());
    int growing = dataset.space().maxShape().indexOf(WriteHistory.UNLIMITED);
    if (growing >= 0) {
      shape.set(growing, 0L);
    }
    return new WriteHistory.Dataset(
        recovery.name(),
        withPrefix(recovery.node().header().encoded(file, MessageType.DATATYPE)),
        shape,
        dataset.space().maxShape(),
        recovery.isChunked() ? WriteHistory.Storage.CHUNKED : WriteHistory.Storage.CONTIGUOUS,
        recovery.isChunked() ? recovery.chunk() : List.of(),
        dataset.filters().stream()
            .map(
                f ->
                    new WriteHistory.Filter(
                        f.id(), f.id() == Filter.FLETCHER32 ? 0 : OPTIONAL, f.parameters()))
            .toList(),
        // Such a fill value would point into the sibling's heap.
        dataset.type().usesHeap() ? ByteBuffer.allocate(0) : dataset.fill().value());
  }

  /** {@code H5Tencode} puts the message's type and a version before it. */
  private static ByteBuffer withPrefix(ByteBuffer type) {
    return new StructureEncoder().u8(MessageType.DATATYPE.code()).u8(0).bytes(type).buffer();
  }

  private static List<Long> prepend(long first, List<Long> rest) {
    return Stream.concat(Stream.of(first), rest.stream()).toList();
  }
}
