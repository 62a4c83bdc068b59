package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.salvage.hdf5.model.AbsentRecords;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.MessageEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.NameList;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** NetCDF-4, in which the variables of an unlimited dimension share their length. */
final class Netcdf4 implements Convention {
  @Override
  public boolean isFollowedBy(TreeReader file, String name) {
    return file.tree().netcdf().found() || name.endsWith(".nc") || name.endsWith(".nc4");
  }

  @Override
  public String consequence() {
    return "netCDF and xarray will not match the variables to their coordinates, or will refuse the result";
  }

  @Override
  public Role role(TreeObject theirs, TreeReader sibling, TreeReader file) {
    return sibling.isScale(theirs) ? Role.REQUIRED : Role.OPTIONAL;
  }

  @Override
  public boolean needsAllAttributes() {
    return false;
  }

  @Override
  public boolean keepsEmptyDatasets() {
    return true;
  }

  /** Whether some variable is shorter than its dimension, as in the middle of a step. */
  @Override
  public boolean needsRepair(TreeReader file) {
    return byDimension(file).values().stream()
        .anyMatch(all -> all.stream().map(DatasetRecovery::length).distinct().count() > 1);
  }

  @Override
  public void repair(Repair repair) {
    TreeEditor file = repair.file();
    Map<DatasetRecovery, Long> ends = new HashMap<>();
    byDimension(file).forEach((dimension, all) -> ends.putAll(align(repair, dimension, all)));
    MissingValues missing = new MissingValues(file);
    for (DatasetRecovery variable : variables(file)) {
      boolean lacks =
          ends.containsKey(variable)
              || !variable.isWhole()
              || repair.validator().isUnwritten(variable);
      ByteBuffer before = variable.fill();
      if (lacks) {
        missing.mark(variable);
      }
      // The rest of the last chunk holds the old fill value, but netCDF fills what is beyond the
      // end.
      Long end = ends.get(variable);
      if (end != null
          && end < variable.storedLength()
          && (!before.hasRemaining() || !before.equals(variable.fill()))) {
        variable.setLength(end);
      }
      String calendar = file.text(variable.node(), "calendar");
      if (lacks && !hasMissingDates(calendar, file.text(variable.node(), "units"))) {
        readAsFloats(file, variable);
        repair
            .notes()
            .add(
                "xarray has no missing date for this calendar or year, and shows the lost values of %s as the date in its units; decode_times=False shows them as NaN"
                    .formatted(variable.name()));
      }
    }
    missing.report(repair.notes());
  }

  /** Whether xarray decodes a time to NumPy's dates, which span the years 1678 to 2261. */
  private static boolean hasMissingDates(String calendar, String units) {
    return !units.contains(" since ")
        || (calendar.matches("(?i)|standard|gregorian|proleptic_gregorian")
            && units.matches(".* since +(1[7-9]|2[01])[0-9][0-9]\\D.*"));
  }

  /** xarray cannot decode a missing integer to another kind of date, but it can a scaled one. */
  private static void readAsFloats(TreeEditor file, DatasetRecovery time) {
    if (file.numberType(time.node()).filter(type -> type.kind() != 'f').isPresent()
        && !TreeReader.has(time.node(), "scale_factor")) {
      StructureEncoder type = new StructureEncoder().bytes(MessageEncoder.number('f', 8, false));
      StructureEncoder one = new StructureEncoder().number(Double.doubleToLongBits(1), 8);
      file.set(time.node(), "scale_factor", type, List.of(1L), one);
    }
  }

  /**
   * Gives the variables of a dimension one length, and returns the ends of those that are shorter.
   */
  private static Map<DatasetRecovery, Long> align(
      Repair repair, TreeObject dimension, List<DatasetRecovery> all) {
    Map<DatasetRecovery, Long> ends = new LinkedHashMap<>();
    all.forEach(variable -> ends.put(variable, repair.validator().endOfData(variable)));
    long was = all.stream().mapToLong(DatasetRecovery::length).max().orElse(0);
    long flushed = all.stream().mapToLong(DatasetRecovery::flushedLength).max().orElse(0);

    List<Long> ofData =
        all.stream().filter(it -> !it.node().equals(dimension)).map(ends::get).toList();
    // A coordinate alone is no record, unless the file already had it as one.
    long last = Collections.max(ends.values());
    long end = ofData.isEmpty() ? last : Math.max(Collections.max(ofData), Math.min(last, flushed));
    boolean torn = end > Math.max(1, flushed) && ofData.contains(end - 1);
    long length = !repair.killed() ? Math.max(end, flushed) : torn ? end - 1 : end;
    if (repair.killed() && torn) {
      repair
          .notes()
          .add(
              "record %d of %s was cut, since only some variables have it"
                  .formatted(length, dimension.path()));
    }
    if (was > Math.max(length, end)) {
      repair
          .notes()
          .add(
              "records %d:%d of %s were cut, since they hold no data"
                  .formatted(end, was, dimension.path()));
    }
    all.forEach(variable -> variable.setLength(length));
    repair
        .file()
        .dataset(dimension)
        .filter(DatasetRecovery::grows)
        .ifPresent(bare -> bare.setLength(Math.min(bare.length(), length)));
    Map<Long, List<String>> byEnd = new TreeMap<>();
    ends.values().removeIf(it -> it >= length);
    ends.forEach(
        (variable, from) -> {
          byEnd.computeIfAbsent(from, key -> new ArrayList<>()).add(variable.name());
          // In a closed file, fill values within a variable's own length may have been written.
          variable.lacks(
              new AbsentRecords(
                  repair.killed() ? from : Math.max(from, variable.flushedLength()), length, true));
        });
    byEnd.forEach(
        (from, names) ->
            repair
                .notes()
                .add(
                    "records %d:%d of %s are not in the file; other variables have them"
                        .formatted(from, length, NameList.of(names))));
    return ends;
  }

  @Override
  public List<String> missing(TreeReader file) {
    return variables(file).stream()
        .filter(
            it -> !it.dataset().space().shape().isEmpty() && !it.name().startsWith("lost+found/"))
        .filter(it -> !TreeReader.has(it.node(), "DIMENSION_LIST") && !file.isScale(it.node()))
        .filter(it -> it.node().address() == Block.UNDEFINED || it.node().attributesChanged())
        .map(it -> "the dimensions of " + it.name())
        .toList();
  }

  private static List<DatasetRecovery> variables(TreeReader file) {
    return file.tree().datasets().stream()
        .filter(
            it -> !it.isWithdrawn() && !file.tree().netcdf().isBareDimension(it.node().address()))
        .toList();
  }

  private static Map<TreeObject, List<DatasetRecovery>> byDimension(TreeReader file) {
    Map<TreeObject, List<DatasetRecovery>> groups = new LinkedHashMap<>();
    for (DatasetRecovery variable : variables(file)) {
      List<TreeObject> scales =
          file.isScale(variable.node())
              ? List.of(variable.node())
              : TreeReader.attribute(variable.node(), "DIMENSION_LIST")
                  .map(file::scales)
                  .orElse(List.of());
      if (variable.grows() && variable.growthAxis() < scales.size()) {
        groups
            .computeIfAbsent(scales.get(variable.growthAxis()), key -> new ArrayList<>())
            .add(variable);
      }
    }
    return groups;
  }
}
