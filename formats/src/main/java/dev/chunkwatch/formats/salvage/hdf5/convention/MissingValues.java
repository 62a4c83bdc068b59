package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.model.AttributeParts;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.NameList;
import dev.chunkwatch.formats.salvage.hdf5.model.NumberType;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes the lost values of NetCDF variables read as missing, where the others stay as they are. */
final class MissingValues {
  private static final String FILL_VALUE = "_FillValue";
  private static final String MISSING_VALUE = "missing_value";
  private static final double DEFAULT_FILL = 9.9692099683868690e+36;

  private final TreeEditor file;
  private final List<String> added = new ArrayList<>();
  private final Map<String, List<String>> unmarked = new LinkedHashMap<>();

  MissingValues(TreeEditor file) {
    this.file = file;
  }

  void mark(DatasetRecovery variable) {
    TreeObject node = variable.node();
    NumberType type = file.numberType(node).orElse(null);
    if (type == null) {
      if (!TreeReader.has(node, FILL_VALUE)) {
        readsAs(
            variable,
            variable.dataset().type().usesHeap() ? "empty" : "zeros, or the type's fill value");
      }
      return;
    }
    Optional<ByteBuffer> own =
        marker(node, FILL_VALUE, type).or(() -> marker(node, MISSING_VALUE, type));
    if (own.isPresent()) {
      // A variable in one piece that has its room but was not written holds the old fill value.
      if (!variable.isChunked()
          && variable.isWhole()
          && variable.fill().hasRemaining()
          && !own.get().equals(variable.fill())) {
        readsAs(variable, type.text(variable.fill()));
      }
      variable.fillWith(own.get());
    } else if (SalvageInput.isBlank(variable.fill())) {
      variable.fillWith(type.element(defaultFill(type)));
    }
    if (file.text(node, "dtype").equals("bool")) {
      readsAs(variable, "True");
    } else if (own.isEmpty()) {
      if (canBeMasked(variable, type) && addFillValue(variable, type)) {
        added.add(variable.name());
      } else {
        readsAs(variable, type.text(variable.fill()));
      }
    }
  }

  void report(SalvageNotes notes) {
    if (!added.isEmpty()) {
      notes.add(
          "_FillValue was added to "
              + NameList.of(added)
              + ", so that lost values read as missing");
    }
    unmarked.forEach(
        (value, names) ->
            notes.add(
                "lost values of %s read as %s in xarray, and not as missing: they cannot be marked without a change to the others"
                    .formatted(NameList.of(names), value)));
  }

  private void readsAs(DatasetRecovery variable, String value) {
    unmarked.computeIfAbsent(value, none -> new ArrayList<>()).add(variable.name());
  }

  /**
   * xarray turns masked integers into floats, which hold only 53 bits, and refuses to write a
   * variable with two markers. In a small type, the default fill value is also a usual value.
   */
  private boolean canBeMasked(DatasetRecovery variable, NumberType type) {
    TreeObject node = variable.node();
    if (TreeReader.has(node, FILL_VALUE) || TreeReader.has(node, MISSING_VALUE)) {
      return false;
    }
    boolean unsigned = type.kind() == 'u' || TreeReader.has(node, "_Unsigned");
    return type.kind() == 'f'
        || type.size() == 4
        || (type.size() == 2 && !unsigned)
        || variable.kept().count() == 0
        || file.text(node, "units").contains(" since ");
  }

  /** xarray takes netCDF's default fill value for a number, and refuses it as a time. */
  private boolean addFillValue(DatasetRecovery variable, NumberType type) {
    return file.set(
            variable.node(),
            FILL_VALUE,
            new StructureEncoder().bytes(type.encoded()),
            List.of(1L),
            new StructureEncoder().bytes(variable.fill()))
        .isPresent();
  }

  /** The first value of an attribute as an element of the variable, if it can be one. */
  private static Optional<ByteBuffer> marker(TreeObject node, String name, NumberType type) {
    Attribute attribute = TreeReader.attribute(node, name).orElse(null);
    NumberType stored =
        Optional.ofNullable(attribute)
            .flatMap(AttributeParts::of)
            .flatMap(parts -> NumberType.of(parts.type()))
            .orElse(null);
    if (attribute == null || stored == null || attribute.data().remaining() < stored.size()) {
      return Optional.empty();
    }
    ByteBuffer first = attribute.data().slice().slice(0, stored.size());
    if (stored.equals(type)) {
      return Optional.of(first);
    }
    double value = stored.read(first, 0);
    ByteBuffer element = type.element(bits(type, value));
    return Optional.of(element).filter(it -> Double.compare(type.read(it, 0), value) == 0);
  }

  private static long bits(NumberType type, double value) {
    if (type.kind() != 'f') {
      return (long) value;
    }
    return type.size() == 4 ? Float.floatToIntBits((float) value) : Double.doubleToLongBits(value);
  }

  private static long defaultFill(NumberType type) {
    long offset = type.size() == 8 ? 2 : 1;
    return switch (type.kind()) {
      case 'f' -> bits(type, DEFAULT_FILL);
      case 'u' -> -offset;
      default -> (1L << (8 * type.size() - 1)) + offset;
    };
  }
}
