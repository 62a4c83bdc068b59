package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.salvage.hdf5.model.AbsentRecords;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.NameList;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeLinks;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** PyTables, and the stores that pandas makes with it. */
final class PyTables implements Convention {
  private static final String INDEX_PREFIX = "_i_";

  @Override
  public boolean isFollowedBy(TreeReader file, String name) {
    return TreeReader.has(file.tree().root(), "PYTABLES_FORMAT_VERSION")
        || file.tree().nodes().stream()
            .map(node -> TreeReader.nameOf(node.path()))
            .anyMatch(it -> it.equals("_i_table") || it.equals("block0_values"));
  }

  @Override
  public String consequence() {
    return "pandas will refuse the result";
  }

  @Override
  public Role role(TreeObject theirs, TreeReader sibling, TreeReader file) {
    // The labels of a frame's columns.
    return TreeReader.nameOf(theirs.path()).matches("axis0|block[0-9]+_items")
        ? Role.DESCRIPTION
        : Role.OPTIONAL;
  }

  @Override
  public boolean isOfOneFile(String attribute) {
    return attribute.equals("NROWS");
  }

  @Override
  public void repair(Repair repair) {
    TreeEditor file = repair.file();
    for (DatasetRecovery table : file.tree().datasets()) {
      TreeObject group = file.find(TreeReader.parentOf(table.name())).orElse(null);
      if (group == null || !table.grows() || !file.text(table.node(), "CLASS").equals("TABLE")) {
        continue;
      }
      // PyTables has no missing rows, so lost ones would read as rows of zeros.
      long end =
          Math.max(
              Math.min(table.storedLength(), table.flushedLength()),
              repair.validator().endOfData(table));
      table.lacks(new AbsentRecords(end, table.flushedLength(), false));
      if (end < table.length()) {
        repair
            .notes()
            .add(
                "rows %d:%d of %s were cut, since they hold no data"
                    .formatted(end, table.length(), table.name()));
        table.setLength(end);
      }
      String index = INDEX_PREFIX + TreeReader.nameOf(table.name());
      boolean changed = table.length() != table.flushedLength() || !table.isWhole();
      if (TreeReader.child(group, index).filter(it -> changed || file.isRebuilt(it)).isPresent()) {
        TreeLinks.remove(file, group, index);
        repair
            .notes()
            .add(
                "the search index of "
                    + table.name()
                    + " was removed, since it may not match the rows");
      }
    }
    file.tree().nodes().forEach(group -> PandasParts.dropLostBlocks(repair, group));
    List<String> holed =
        file.tree().datasets().stream()
            .filter(
                it ->
                    !it.isWithdrawn()
                        && !it.isWhole()
                        && !("/" + it.name()).contains("/" + INDEX_PREFIX))
            .map(DatasetRecovery::name)
            .toList();
    if (!holed.isEmpty()) {
      repair
          .notes()
          .add(
              "lost values of %s read as zeros, and lost times as 1970, since PyTables cannot mark them as missing"
                  .formatted(NameList.of(holed)));
    }
  }

  @Override
  public List<String> missing(TreeReader file) {
    List<String> missing = new ArrayList<>();
    for (TreeObject group : file.tree().nodes()) {
      missing.addAll(PandasParts.missing(file, group));
      if ((group.attributes().isEmpty()
              || (group.attributesChanged() && !TreeReader.has(group, "CLASS")))
          && Stream.of("table", "block0_values")
              .anyMatch(name -> TreeReader.child(group, name).isPresent())) {
        missing.add("the attributes of /" + group.path());
      }
    }
    return missing;
  }
}
