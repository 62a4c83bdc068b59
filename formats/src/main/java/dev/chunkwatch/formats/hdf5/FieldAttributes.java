package dev.chunkwatch.formats.hdf5;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.ElementType;
import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.ValueSink;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.HeapReferences;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.hdf5.structure.Block;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Describes one dataset to the search for gaps, from its attributes and its header. */
final class FieldAttributes {
  private static final int MAX_TEXT = 256;

  /** The classes of compound, array and complex types. */
  private static final Set<Integer> RECORD_CLASSES = Set.of(6, 10, 11);

  private final Inspection inspection;
  private final HeapReferences references;
  private final Map<String, String> texts = new HashMap<>();
  private final List<Attribute> missing = new ArrayList<>();
  private List<Long> scales = List.of();

  FieldAttributes(Inspection inspection, HeapReferences references) {
    this.inspection = inspection;
    this.references = references;
  }

  /** Takes an attribute whose references have been checked. */
  void note(Attribute attribute) throws Defect {
    String name = attribute.name().bytes();
    if (Field.TABLE_MARKS.contains(name)) {
      inspection.foundTables();
    } else if (Field.MISSING.contains(name)) {
      missing.add(attribute);
    } else if (name.equals("DIMENSION_LIST")) {
      scales = references.targets(attribute.type(), attribute.data());
    } else if (Field.TEXTS.contains(name)) {
      ByteBuffer text =
          attribute.type().kind() == Datatype.Kind.VARIABLE_LENGTH
              ? references.first(attribute.type(), attribute.data(), MAX_TEXT)
              : attribute.data().slice();
      texts.put(name, UTF_8.decode(text.limit(Math.min(text.limit(), MAX_TEXT))).toString().trim());
    }
  }

  /**
   * Returns what takes the dataset's values.
   *
   * @param datatype its datatype message
   */
  ValueSink watch(
      String name, long address, Field.Role role, Dataset dataset, ByteBuffer datatype) {
    Optional<ElementType> number = numberType(datatype);
    if (number.isEmpty()
        || dataset.layout() instanceof Layout.Virtual
        || !dataset.external().isEmpty()) {
      return ValueSink.NONE;
    }
    ElementType type = number.get();
    List<Long> shape = dataset.space().shape();
    Field.Role actual = shape.size() == 1 ? role : Field.Role.DATA;
    List<Long> ids = actual == Field.Role.DATA ? scales : List.of(address);
    List<Field.Dimension> dimensions = new ArrayList<>();
    for (int i = 0; ids.size() == shape.size() && i < ids.size(); i++) {
      boolean unlimited = dataset.space().maxShape().get(i) == Block.UNDEFINED;
      dimensions.add(new Field.Dimension(Long.toString(ids.get(i)), "", unlimited));
    }
    double fill = type.value(dataset.fill().value());
    return inspection.watch(
        new Field(
            name,
            actual,
            type,
            shape,
            dataset.layout() instanceof Layout.Chunked chunked ? chunked.shape() : shape,
            dimensions,
            type.isRecord() && fill != 0 ? Double.NaN : fill,
            false,
            missing.stream()
                .filter(attribute -> !type.isRecord() && attribute.type().size() == type.size())
                .map(attribute -> type.value(attribute.data()))
                .toList(),
            texts));
  }

  /** Reads the class, sign, byte order and size of a datatype message (IV.A.2.d). */
  private static Optional<ElementType> numberType(ByteBuffer message) {
    ByteBuffer in = message.slice().order(ByteOrder.LITTLE_ENDIAN);
    int typeClass = in.get(0) & 0x0f;
    char kind = typeClass == 1 ? 'f' : (in.get(1) & 0x08) != 0 ? 'i' : 'u';
    if (RECORD_CLASSES.contains(typeClass)) {
      return ElementType.ofRecord(in.getInt(4));
    }
    return typeClass <= 1
        ? ElementType.of(kind, in.getInt(4), (in.get(1) & 1) != 0)
        : Optional.empty();
  }
}
