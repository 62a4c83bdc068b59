package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.model.AttributeParts;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.MessageEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.NameList;
import dev.chunkwatch.formats.salvage.hdf5.model.NumberType;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeLinks;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Sets aside the elements that anndata cannot read, and numbers the rows whose names are lost. */
final class AnndataRepair {
  private static final String ASIDE = "chunkwatch_incomplete";
  private static final long MAX_NUMBERED = Runtime.getRuntime().maxMemory() / 512;

  private final TreeEditor file;
  private final SalvageNotes notes;
  private final List<String> moved = new ArrayList<>();
  private final List<String> numbered = new ArrayList<>();

  AnndataRepair(Repair repair) {
    file = repair.file();
    notes = repair.notes();
  }

  void run() {
    long cells = size("obs", 0);
    long genes = size("var", 1);
    Anndata.FRAMES.forEach(this::requireFrame);
    for (TreeObject element : Anndata.elements(file)) {
      String path = element.path();
      String top = path.split("/", -1)[0];
      boolean perGene = top.startsWith("var") || path.equals("raw/var");
      long rows = path.equals("raw/var") ? -1 : perGene ? genes : cells;
      long columns =
          top.equals("X") || top.equals("layers") ? genes : top.endsWith("p") ? rows : -1;
      boolean usable =
          file.text(element, Anndata.TYPE).equals("dataframe")
              ? repairFrame(element, rows)
              : repairMatrix(element, rows, columns);
      if (!usable) {
        setAside(path);
      }
    }
    Stream.of("lost+found", file.find("raw/X").isEmpty() ? "raw" : "")
        .filter(
            path ->
                !path.isEmpty() && file.find(path).filter(it -> it.header().isGroup()).isPresent())
        .forEach(this::setAside);
    if (!moved.isEmpty()) {
      notes.add(
          "anndata cannot read these as they are, so they were moved to /uns/"
              + ASIDE
              + ": "
              + NameList.of(moved));
    }
    if (!numbered.isEmpty()) {
      notes.add(
          "the names in " + NameList.of(numbered) + " are lost, and numbers stand in for them");
    }
  }

  private void requireFrame(String name) {
    TreeObject frame = file.find(name).orElseGet(() -> file.addGroup(file.tree().root(), name));
    if (frame.header().isGroup() && !TreeReader.has(frame, "_index")) {
      file.setText(frame, Anndata.TYPE, "dataframe");
      file.setText(frame, "encoding-version", "0.2.0");
      file.setText(frame, "_index", "_index");
    }
  }

  /** The length of an axis, from the surest part that has it, or -1. */
  private long size(String frame, int axis) {
    TreeObject matrix = file.find("X").orElse(null);
    DatasetRecovery dense = matrix == null ? null : file.dataset(matrix).orElse(null);
    if (dense != null && dense.grid().shape().size() == 2) {
      return dense.grid().shape().get(axis);
    } else if (matrix != null && pointerAxis(matrix) == axis && isComplete(matrix)) {
      return length(matrix, "indptr") - 1;
    }
    long named = file.find(frame).map(it -> length(it, file.text(it, "_index"))).orElse(-1L);
    long declared = matrix == null ? -1 : declaredSize(matrix, axis);
    return named > 0 || declared < 0 ? named : declared;
  }

  private int pointerAxis(TreeObject matrix) {
    return List.of("csr_matrix", "csc_matrix").indexOf(file.text(matrix, Anndata.TYPE));
  }

  private static long declaredSize(TreeObject matrix, int axis) {
    Attribute shape =
        TreeReader.attribute(matrix, "shape").filter(it -> it.space().elements() == 2).orElse(null);
    return shape == null
        ? -1
        : AttributeParts.of(shape)
            .flatMap(parts -> NumberType.of(parts.type()))
            .map(type -> (long) type.read(shape.data(), axis * type.size()))
            .orElse(-1L);
  }

  private boolean repairMatrix(TreeObject matrix, long rows, long columns) {
    DatasetRecovery dense = file.dataset(matrix).orElse(null);
    int axis = pointerAxis(matrix);
    if (dense != null) {
      List<Long> shape = dense.grid().shape();
      return !shape.isEmpty()
          && agrees(shape.get(0), rows)
          && (shape.size() < 2 || agrees(shape.get(1), columns));
    } else if (axis < 0) {
      return TreeReader.has(matrix, Anndata.TYPE);
    }
    long[] shape = {
      rows < 0 ? declaredSize(matrix, 0) : rows, columns < 0 ? declaredSize(matrix, 1) : columns
    };
    if (!isComplete(matrix)
        || shape[1 - axis] < 0
        || length(matrix, "data") != length(matrix, "indices")
        || length(matrix, "indptr") != shape[axis] + 1) {
      return false;
    } else if (shape[0] != declaredSize(matrix, 0) || shape[1] != declaredSize(matrix, 1)) {
      // The shape was the sibling's.
      file.set(
          matrix,
          "shape",
          new StructureEncoder().bytes(MessageEncoder.number('i', 8, false)),
          List.of(2L),
          new StructureEncoder().number(shape[0], 8).number(shape[1], 8));
    }
    return true;
  }

  private boolean repairFrame(TreeObject frame, long expectedRows) {
    String index = file.text(frame, "_index");
    long rows = expectedRows < 0 ? Math.max(0, length(frame, index)) : expectedRows;
    if (index.isEmpty() || !repairNames(frame, index, rows)) {
      return false;
    }
    List<String> columns = Anndata.columns(file, frame);
    List<String> kept = new ArrayList<>();
    for (String name : columns) {
      TreeObject column = TreeReader.child(frame, name).orElse(null);
      if (column != null && file.text(column, Anndata.TYPE).equals("categorical")) {
        repairNames(column, "categories", length(column, "categories"));
      }
      if (column != null && isComplete(column) && length(frame, name) == rows) {
        kept.add(name);
      } else {
        setAside(frame.path() + "/" + name);
      }
    }
    if (!kept.equals(columns) || !TreeReader.has(frame, "column-order")) {
      file.setTexts(frame, "column-order", kept);
    }
    return true;
  }

  private boolean repairNames(TreeObject group, String name, long count) {
    if (TreeReader.child(group, name).filter(this::isComplete).isPresent()
        && length(group, name) == count) {
      return true;
    } else if (count < 0 || count > MAX_NUMBERED) {
      return false;
    }
    setAside(group.path() + "/" + name);
    TreeObject names =
        file.addTexts(group, name, LongStream.range(0, count).mapToObj(Long::toString).toList());
    file.setText(names, Anndata.TYPE, "string-array");
    file.setText(names, "encoding-version", "0.2.0");
    numbered.add(names.path());
    return true;
  }

  private boolean isComplete(TreeObject element) {
    if (!element.header().isGroup()) {
      return file.dataset(element).map(it -> it.isWithdrawn() || it.isWhole()).orElse(true);
    }
    List<String> parts = Anndata.parts(file, element);
    return !parts.isEmpty()
        && parts.stream()
            .allMatch(
                part ->
                    TreeReader.child(element, part).filter(it -> isPart(it, element)).isPresent());
  }

  /** Only categories are themselves a group, which bounds the depth. */
  private boolean isPart(TreeObject part, TreeObject element) {
    return (!part.header().isGroup()
            || (file.text(element, Anndata.TYPE).equals("categorical")
                && file.text(part, Anndata.TYPE).startsWith("nullable")))
        && isComplete(part);
  }

  /** The number of rows of a member, or -1. */
  private long length(TreeObject group, String name) {
    return TreeReader.child(group, name)
        .map(
            it -> TreeReader.child(it, "codes").or(() -> TreeReader.child(it, "values")).orElse(it))
        .flatMap(file::dataset)
        .map(DatasetRecovery::length)
        .orElse(-1L);
  }

  private static boolean agrees(long size, long expected) {
    return expected < 0 || size == expected;
  }

  private void setAside(String path) {
    TreeObject parent = file.find(TreeReader.parentOf(path)).orElse(null);
    TreeObject element = file.find(path).orElse(null);
    if (parent == null || element == null) {
      return;
    }
    // Without their encoding, the parts are read one by one.
    if (element.header().isGroup()) {
      makeMapping(element);
    }
    TreeObject aside = mapping(mapping(file.tree().root(), "uns"), ASIDE);
    TreeLinks.move(parent, TreeReader.nameOf(path), aside, path.replace('/', '.'));
    moved.add(path);
  }

  private TreeObject mapping(TreeObject parent, String name) {
    return TreeReader.child(parent, name).orElseGet(() -> makeMapping(file.addGroup(parent, name)));
  }

  private TreeObject makeMapping(TreeObject group) {
    file.setText(group, Anndata.TYPE, "dict");
    file.setText(group, "encoding-version", "0.1.0");
    return group;
  }
}
