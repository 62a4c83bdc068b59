package dev.chunkwatch.formats.salvage.hdf5.sibling;

import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.salvage.hdf5.convention.Convention;
import dev.chunkwatch.formats.salvage.hdf5.model.AttributeParts;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Copies the attributes of a sibling's objects to those of the result that lack them. */
final class SiblingAttributes {
  private static final String DIMENSION_LIST = "DIMENSION_LIST";
  private static final String REFERENCE_LIST = "REFERENCE_LIST";

  /** Attributes that sum up a file's values, or tell of its salvage. */
  private static final Pattern OF_ONE_FILE =
      Pattern.compile("actual_range|actual_m(in|ax)|chunkwatch_.*");

  private final TreeReader sibling;
  private final TreeEditor file;
  private final Optional<Convention> convention;
  private final ValueCopier values;

  SiblingAttributes(TreeReader sibling, TreeEditor file, Optional<Convention> convention) {
    this.sibling = sibling;
    this.file = file;
    this.convention = convention;
    values = new ValueCopier(sibling, file);
  }

  /**
   * Returns the names of those that were copied.
   *
   * @param all false to copy only a dataset's text and dimensions, since a number or a group's
   *     attribute that the writer never set may be a result
   */
  List<String> copy(TreeObject theirs, TreeObject own, boolean all) {
    List<String> copied = new ArrayList<>();
    List<TreeObject> scales =
        TreeReader.attribute(theirs, DIMENSION_LIST).map(sibling::scales).orElse(List.of()).stream()
            .flatMap(scale -> file.find(scale.path()).stream())
            .toList();
    List<Attribute> attributes = new ArrayList<>(theirs.attributes());
    attributes.sort(Comparator.comparingInt(Attribute::order));
    for (Attribute attribute : attributes) {
      String name = attribute.name().bytes();
      boolean ofDimensions = name.equals(DIMENSION_LIST) || name.equals("_Netcdf4Coordinates");
      boolean describes =
          ofDimensions
              || name.equals(REFERENCE_LIST)
              || name.startsWith("_Netcdf4")
              || !sibling.texts(attribute).isEmpty();
      if (TreeReader.has(own, name)
          || OF_ONE_FILE.matcher(name).matches()
          || convention.filter(it -> it.isOfOneFile(name)).isPresent()
          || !(all || (describes && own.header().isDataset()))
          || (ofDimensions && !fit(scales, own))) {
        continue;
      }
      Optional<Attribute> added =
          name.equals(REFERENCE_LIST)
              ? copyUsers(attribute, own)
              : values
                  .copy(attribute.type(), attribute.data())
                  .flatMap(
                      value ->
                          file.setLike(own, attribute, value, sibling.texts(attribute), scales));
      added.ifPresent(it -> copied.add(attribute.name().toString()));
    }
    return copied;
  }

  /** Whether each scale can grow, or is as long as some dimension of the dataset. */
  private boolean fit(List<TreeObject> scales, TreeObject own) {
    List<Long> shape = file.dataset(own).map(it -> it.grid().shape()).orElse(List.of());
    return scales.stream()
        .allMatch(
            scale ->
                file.dataset(scale)
                    .filter(it -> it.grows() || shape.contains(it.length()))
                    .isPresent());
  }

  /** Lists those of a scale's users that the result has. */
  private Optional<Attribute> copyUsers(Attribute list, TreeObject own) {
    StructureEncoder users = new StructureEncoder();
    int size = (int) list.type().size();
    for (int at = 0; at < list.data().limit(); at += size) {
      values.copy(list.type(), list.data().slice(at, size)).ifPresent(users::bytes);
    }
    return AttributeParts.of(list)
        .filter(parts -> users.size() > 0)
        .flatMap(
            parts ->
                file.set(
                    own,
                    REFERENCE_LIST,
                    new StructureEncoder().bytes(parts.type()),
                    List.of((long) users.size() / size),
                    users));
  }
}
