package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.salvage.hdf5.model.AttributeParts;
import dev.chunkwatch.formats.salvage.hdf5.model.MessageEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.NumberType;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The members of the group in which pandas keeps a frame or a series. */
final class PandasParts {
  /** Bounds the work that a damaged attribute causes. */
  private static final int MAX_COUNT = 10_000;

  private PandasParts() {}

  /** What pandas cannot read the group without. */
  static List<String> missing(TreeReader file, TreeObject group) {
    List<String> arrays = new ArrayList<>();
    List<String> labels = new ArrayList<>();
    switch (file.text(group, "pandas_type")) {
      case "frame_table", "series_table" -> arrays.add("table");
      case "series" -> {
        arrays.add("values");
        addIndex(file, group, "index", arrays, labels);
      }
      case "frame" -> {
        addIndex(file, group, "axis0", arrays, labels);
        addIndex(file, group, "axis1", arrays, labels);
        for (int block = 0; block < count(group, "nblocks"); block++) {
          arrays.add("block" + block + "_values");
          addIndex(file, group, "block" + block + "_items", arrays, labels);
        }
      }
      default -> {}
    }
    List<String> missing = new ArrayList<>();
    for (String name : Stream.concat(arrays.stream(), labels.stream()).toList()) {
      TreeObject member = TreeReader.child(group, name).orElse(null);
      String path = "/" + group.path() + "/" + name;
      // Rows can do without their labels, but columns cannot, and neither can pickled objects.
      boolean ofColumns = name.startsWith("axis0") || name.contains("_items");
      if (member == null
          || file.dataset(member)
              .filter(it -> !it.isWithdrawn() && !it.isWhole())
              .filter(it -> ofColumns || it.dataset().type().usesHeap())
              .isPresent()) {
        missing.add(path);
      } else if (labels.contains(name) && !TreeReader.has(member, "kind")) {
        missing.add("the attributes of " + path);
      }
    }
    return missing;
  }

  /** pandas fills the columns that no block holds with NaN, so last blocks can be left out. */
  static void dropLostBlocks(Repair repair, TreeObject group) {
    int all =
        repair.file().text(group, "pandas_type").equals("frame") ? count(group, "nblocks") : 0;
    int kept = all;
    while (kept > 0 && TreeReader.child(group, "block" + (kept - 1) + "_values").isEmpty()) {
      kept--;
    }
    StructureEncoder type = new StructureEncoder().bytes(MessageEncoder.number('i', 8, false));
    if (kept < all
        && repair
            .file()
            .set(group, "nblocks", type, List.of(), new StructureEncoder().number(kept, 8))
            .isPresent()) {
      repair
          .notes()
          .add(
              "%d of the %d blocks of columns of /%s are lost, and their columns read as NaN"
                  .formatted(all - kept, all, group.path()));
    }
  }

  private static void addIndex(
      TreeReader file, TreeObject group, String name, List<String> arrays, List<String> labels) {
    if (!file.text(group, name + "_variety").equals("multi")) {
      labels.add(name);
    }
    for (int level = 0; level < count(group, name + "_nlevels"); level++) {
      labels.add(name + "_level" + level);
      arrays.add(name + "_label" + level);
    }
  }

  private static int count(TreeObject group, String name) {
    return TreeReader.attribute(group, name)
        .flatMap(
            it ->
                AttributeParts.of(it)
                    .flatMap(parts -> NumberType.of(parts.type()))
                    .filter(type -> it.data().limit() >= type.size())
                    .map(type -> (int) Math.min(MAX_COUNT, type.read(it.data(), 0))))
        .orElse(0);
  }
}
