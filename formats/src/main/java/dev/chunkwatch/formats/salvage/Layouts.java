package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Source;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.structure.ChunkIndex;
import dev.chunkwatch.formats.hdf5.structure.Dataset;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Layout;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.io.FileSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Datasets that a file is expected to hold.
 *
 * @param addresses where the first data of each lies in the sibling, by path
 * @param fromSibling whether they were read from a file, and so are all that there are
 */
public record Layouts(
    List<History.Dataset> datasets, Map<String, Long> addresses, boolean fromSibling) {
  public static final Layouts NONE = new Layouts(List.of(), Map.of(), false);

  private static final Pattern NUMBER = Pattern.compile("([<>]?)([iu][1248]|f[48])");
  private static final int OPTIONAL = 1;

  /** Those of a healthy file. Its attributes and values are its own, and are not taken. */
  public static Layouts like(Path sibling) throws IOException, Defect {
    try (Source source = FileSource.open(sibling.toRealPath())) {
      Hdf5File file = Hdf5File.open(source);
      Tree tree = new Tree(file, new Notes());
      if (!tree.hasOwnRoot()) {
        throw Defect.damaged("bad-metadata", "its root group cannot be read");
      }
      List<History.Dataset> datasets = new ArrayList<>();
      Map<String, Long> addresses = new HashMap<>();
      for (Rescue rescue : tree.datasets()) {
        if (rescue.holdsItsOwnData()) {
          datasets.add(describe(file, rescue));
          Layout layout = rescue.dataset().layout();
          if (layout instanceof Layout.Chunked chunked) {
            new ChunkIndex(file, rescue.dataset(), chunked)
                .forEach(
                    chunk -> addresses.putIfAbsent(rescue.name(), chunk.address()), lost -> {});
          } else if (layout instanceof Layout.Contiguous whole
              && rescue.dataset().isStoredWhole()) {
            addresses.put(rescue.name(), whole.address());
          }
        }
      }
      return new Layouts(datasets, addresses, true);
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
  public static Layouts of(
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
        Messages.number(number.group(2).charAt(0), size, number.group(1).equals(">"));
    History.Dataset dataset =
        new History.Dataset(
            path,
            withPrefix(encoded),
            prepend(0, row),
            prepend(History.UNLIMITED, row),
            History.Storage.CHUNKED,
            chunk,
            filters.stream().map(name -> filter(name, size)).toList(),
            ByteBuffer.allocate(0));
    return new Layouts(List.of(dataset), Map.of(), false);
  }

  private static History.Filter filter(String name, long elementSize) {
    return switch (name) {
      case "gzip" -> new History.Filter(Filter.DEFLATE, OPTIONAL, List.of(4L));
      case "shuffle" -> new History.Filter(Filter.SHUFFLE, OPTIONAL, List.of(elementSize));
      case "fletcher32" -> new History.Filter(Filter.FLETCHER32, 0, List.of());
      default ->
          throw new IllegalArgumentException(
              "the filter " + name + " is not one of shuffle, gzip and fletcher32");
    };
  }

  private static History.Dataset describe(Hdf5File file, Rescue rescue) throws Defect {
    Dataset dataset = rescue.dataset();
    List<Long> shape = new ArrayList<>(dataset.space().shape());
    int growing = dataset.space().maxShape().indexOf(History.UNLIMITED);
    if (growing >= 0) {
      shape.set(growing, 0L);
    }
    return new History.Dataset(
        rescue.name(),
        withPrefix(rescue.node().header().encoded(file, MessageType.DATATYPE)),
        shape,
        dataset.space().maxShape(),
        rescue.isChunked() ? History.Storage.CHUNKED : History.Storage.CONTIGUOUS,
        rescue.isChunked() ? rescue.chunk() : List.of(),
        dataset.filters().stream()
            .map(
                f ->
                    new History.Filter(
                        f.id(), f.id() == Filter.FLETCHER32 ? 0 : OPTIONAL, f.parameters()))
            .toList(),
        // Such a fill value would point into the sibling's heap.
        dataset.type().usesHeap() ? ByteBuffer.allocate(0) : dataset.fill().value());
  }

  /** {@code H5Tencode} puts the message's type and a version before it. */
  private static ByteBuffer withPrefix(ByteBuffer type) {
    return new Encoder().u8(MessageType.DATATYPE.code()).u8(0).bytes(type).buffer();
  }

  private static List<Long> prepend(long first, List<Long> rest) {
    return Stream.concat(Stream.of(first), rest.stream()).toList();
  }
}
