package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The rules of a library that keeps its data in HDF5. */
public interface Convention {
  /** What an object of a sibling is to a file that lacks it. */
  enum Role {
    /** The file does without it. */
    OPTIONAL,
    /** The library needs it, but its values would be the sibling's measurements. */
    REQUIRED,
    /** The library needs it, and it describes the data. */
    DESCRIPTION
  }

  /** The convention that a file follows, as its objects or its name show. */
  static Optional<Convention> of(TreeReader file, String name) {
    return Stream.of(new Nwb(), new Anndata(), new PyTables(), new Netcdf4())
        .filter(convention -> convention.isFollowedBy(file, name))
        .findFirst();
  }

  boolean isFollowedBy(TreeReader file, String name);

  /** What happens to a result that has parts {@link #missing}. */
  String consequence();

  /** Asked for the sibling's objects whose group the file has. */
  Role role(TreeObject theirs, TreeReader sibling, TreeReader file);

  /** Whether an attribute of the sibling says something of its own contents only. */
  default boolean isOfOneFile(String attribute) {
    return false;
  }

  /**
   * Whether an object that the writer left unfinished needs all the attributes of a finished one.
   */
  default boolean needsAllAttributes() {
    return true;
  }

  /** Whether a dataset of the sibling that got no data is better kept empty than left out. */
  default boolean keepsEmptyDatasets() {
    return false;
  }

  /** Changes what the library would refuse or misread in a file that is damaged or unfinished. */
  default void repair(Repair repair) {}

  /** Whether {@link #repair} would help a file that is sound, but was not finished. */
  default boolean needsRepair(TreeReader file) {
    return false;
  }

  /** The parts without which the library refuses the file. */
  List<String> missing(TreeReader file);
}
