package dev.chunkwatch.formats.salvage.hdf5.sibling;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.claim.ClaimValidator;
import dev.chunkwatch.formats.salvage.hdf5.convention.Convention;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.NameList;
import dev.chunkwatch.formats.salvage.hdf5.model.Sibling;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeLinks;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gives the result what a sibling can tell of it: attributes, dimension scales, fixed coordinates
 * and the descriptions that its library needs. No other values are copied.
 */
public final class SiblingParts {
  /** The attribute that marks a dataset whose values are the sibling's. */
  private static final String MARK = "chunkwatch_copied";

  private final Sibling source;
  private final TreeReader sibling;
  private final TreeEditor file;
  private final ClaimValidator validator;
  private final SalvageNotes notes;
  private final Optional<Convention> convention;
  private final Set<String> coordinates = new HashSet<>();
  private final Set<String> scalesInUse = new HashSet<>();

  public SiblingParts(
      Sibling source, TreeEditor file, ClaimValidator validator, SalvageNotes notes) {
    this.source = source;
    this.file = file;
    this.validator = validator;
    this.notes = notes;
    sibling = source.reader();
    convention = Convention.of(sibling, "");
  }

  /** Takes in {@code expected} the datasets that were added only because the sibling has them. */
  public void complete(List<DatasetRecovery> expected) {
    if (Stream.of(sibling.file(), file.file())
        .anyMatch(it -> it.offsetSize() != 8 || it.lengthSize() != 8)) {
      notes.add("nothing was copied from the sibling, since that needs addresses of 8 bytes");
      return;
    }
    List<TreeObject> theirs = sibling.tree().nodes();
    if (file.tree().nodes().size() > 1
        && theirs.stream().skip(1).noneMatch(it -> counterpart(it).isPresent())) {
      notes.add("nothing was copied from the sibling, since it has none of this file's objects");
      return;
    }
    expected.forEach(this::trim);
    if (convention.filter(it -> !it.keepsEmptyDatasets()).isPresent()) {
      removeEmpty(expected);
    }
    Set<TreeObject> lostAttributes =
        file.tree().nodes().stream()
            .filter(TreeObject::attributesChanged)
            .collect(Collectors.toSet());
    theirs.stream().filter(it -> counterpart(it).isPresent()).forEach(this::noteCoordinates);
    theirs.forEach(this::addIfNeeded);
    // netCDF lists variables by address.
    theirs.stream()
        .sorted(Comparator.comparingLong(TreeObject::address))
        .forEach(it -> counterpart(it).ifPresent(file::addressOf));
    List<String> values = new ArrayList<>();
    List<String> attributes = new ArrayList<>();
    SiblingAttributes copier = new SiblingAttributes(sibling, file, convention);
    boolean needsAll = convention.filter(Convention::needsAllAttributes).isPresent();
    for (TreeObject node : theirs) {
      TreeObject own = counterpart(node).orElse(null);
      if (own != null) {
        List<String> names =
            copier.copy(node, own, needsAll || file.isRebuilt(own) || lostAttributes.contains(own));
        if (!names.isEmpty()) {
          attributes.add("/" + own.path());
        }
        if (describes(node) && copyValues(node, own)) {
          values.add("/" + own.path());
        }
        copyLinks(node, own);
      }
    }
    report("attributes of", attributes);
    report("the values of", values);
  }

  private void report(String what, List<String> paths) {
    if (!paths.isEmpty()) {
      notes.add(
          "copied from the sibling, so check that they hold for this file: "
              + what
              + " "
              + NameList.of(paths));
    }
  }

  /** The result's object at the same path, if it is of the same kind. */
  private Optional<TreeObject> counterpart(TreeObject theirs) {
    Function<DatasetRecovery, List<Object>> form =
        it ->
            List.of(
                it.dataset().space().rank(),
                it.dataset().type().kind(),
                it.dataset().type().kind() == Datatype.Kind.COMPOUND
                    ? it.dataset().type().size()
                    : 0L);
    return file.find(theirs.path())
        .filter(own -> file.dataset(own).map(form).equals(sibling.dataset(theirs).map(form)));
  }

  /**
   * Carving gives whole chunks. If the data ends in the sibling's last chunk, its length is used.
   */
  private void trim(DatasetRecovery dataset) {
    long length = sibling.tree().find(dataset.name()).map(DatasetRecovery::length).orElse(0L);
    if (dataset.grows() && length < dataset.length() && validator.endOfData(dataset) <= length) {
      dataset.setLength(length);
    }
  }

  /** An empty dataset would read as zeros, under attributes that make it look real. */
  private void removeEmpty(List<DatasetRecovery> expected) {
    List<String> removed = new ArrayList<>();
    for (DatasetRecovery dataset : expected) {
      String path = dataset.name();
      boolean remove = dataset.kept().count() == 0;
      if (remove
          && sibling.find(path).filter(it -> role(it) == Convention.Role.OPTIONAL).isPresent()) {
        removed.add(path);
      }
      while (remove) {
        TreeObject group = file.find(TreeReader.parentOf(path)).orElseThrow();
        TreeLinks.remove(file, group, TreeReader.nameOf(path));
        path = group.path();
        remove = !path.isEmpty() && file.isRebuilt(group) && group.children().isEmpty();
      }
    }
    if (!removed.isEmpty()) {
      notes.add(
          "no data was found for these datasets of the sibling, so they are left out: "
              + NameList.of(removed));
    }
  }

  private void noteCoordinates(TreeObject theirs) {
    TreeReader.attribute(theirs, "DIMENSION_LIST")
        .map(sibling::scales)
        .orElse(List.of())
        .forEach(scale -> scalesInUse.add(scale.path()));
    String group = TreeReader.parentOf(theirs.path());
    for (String attribute : sibling.isScale(theirs) ? List.of("bounds") : List.of("coordinates")) {
      for (String name : sibling.text(theirs, attribute).split(" +", -1)) {
        coordinates.add(group.isEmpty() ? name : group + "/" + name);
      }
    }
  }

  private Convention.Role role(TreeObject theirs) {
    return convention.map(it -> it.role(theirs, sibling, file)).orElse(Convention.Role.OPTIONAL);
  }

  private void addIfNeeded(TreeObject theirs) {
    TreeObject group = file.find(TreeReader.parentOf(theirs.path())).orElse(null);
    String name = TreeReader.nameOf(theirs.path());
    if (group == null
        || !group.header().isGroup()
        || file.find(theirs.path()).isPresent()
        || group.links().containsKey(TreeReader.stored(name))
        || (role(theirs) == Convention.Role.OPTIONAL
            && !scalesInUse.contains(theirs.path())
            && !coordinates.contains(theirs.path()))) {
      return;
    }
    DatasetRecovery dataset = sibling.dataset(theirs).orElse(null);
    try {
      if (theirs.header().isGroup()) {
        file.addGroup(group, name);
      } else if (dataset != null) {
        file.addDataset(ExpectedLayouts.describe(sibling.file(), dataset));
      }
    } catch (Defect e) {
      notes.add("/" + theirs.path() + " of the sibling cannot be read: " + e.getMessage());
    }
  }

  /** Whether values describe the data. A time, or any scale that grows, belongs to one run. */
  private boolean describes(TreeObject theirs) {
    boolean coordinate =
        (sibling.isScale(theirs) || coordinates.contains(theirs.path()))
            && sibling.dataset(theirs).filter(it -> !it.grows()).isPresent()
            && !sibling.tree().netcdf().isBareDimension(theirs.address())
            && !sibling.text(theirs, "units").contains(" since ")
            && !TreeReader.nameOf(theirs.path())
                .toLowerCase(Locale.ROOT)
                .matches("t|.*(time|date|step).*");
    return coordinate || role(theirs) == Convention.Role.DESCRIPTION;
  }

  private boolean copyValues(TreeObject node, TreeObject ownNode) {
    DatasetRecovery theirs = sibling.dataset(node).orElse(null);
    DatasetRecovery own = file.dataset(ownNode).orElse(null);
    if (theirs == null || own == null || !isEmpty(own) || !sameType(node, own)) {
      return false;
    }
    List<Long> shape = theirs.dataset().space().shape();
    if (!own.grid().shape().equals(shape) && !(own.grows() && own.length() == 0)) {
      return false;
    }
    Optional<ByteBuffer> values =
        source
            .values(theirs)
            .flatMap(all -> new ValueCopier(sibling, file).copy(theirs.dataset().type(), all));
    if (values.isPresent()) {
      own.resize(shape);
      file.store(ownNode, shape, values.get());
      file.setText(ownNode, MARK, "the values are from a sibling file");
    }
    return values.isPresent();
  }

  private boolean isEmpty(DatasetRecovery own) {
    if (own.dataset().layout() instanceof Layout.Compact || !own.holdsItsOwnData()) {
      return false;
    }
    return own.kept().count() == 0 || validator.isUnwritten(own);
  }

  private boolean sameType(TreeObject theirs, DatasetRecovery own) {
    try {
      ByteBuffer one = theirs.header().encoded(sibling.file(), MessageType.DATATYPE);
      ByteBuffer other = own.node().header().encoded(file.file(), MessageType.DATATYPE);
      // An old header pads its messages, and a variable-length type's base may be spelled
      // otherwise.
      int size =
          own.dataset().type().kind() == Datatype.Kind.VARIABLE_LENGTH && (one.get(1) & 1) != 0
              ? 8
              : Math.min(one.remaining(), other.remaining());
      return one.slice(0, size).equals(other.slice(0, size));
    } catch (Defect e) {
      return false;
    }
  }

  /** A convention may tie its objects together with soft links. */
  private void copyLinks(TreeObject theirs, TreeObject own) {
    for (Link link : theirs.links().values()) {
      if (convention.isPresent()
          && link instanceof Link.Soft soft
          && !own.links().containsKey(soft.name())
          && !own.children().containsKey(soft.name())
          && file.find(soft.path().toString().replaceFirst("^/", ""))
              .filter(target -> sibling.find(target.path()).filter(this::describes).isPresent())
              .isPresent()) {
        TreeLinks.link(own, soft);
      }
    }
  }
}
