package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.WriteHistory;
import java.util.Optional;

/**
 * What is known of an HDF5 file from outside it.
 *
 * @param layouts datasets that it should hold, from a sibling or from the user
 * @param only the dataset to which all loose chunks belong, in the order of its grid
 */
public record SalvageHints(
    Optional<WriteHistory> history,
    ExpectedLayouts layouts,
    Optional<String> only,
    RollbackMode rollback) {
  public static final SalvageHints NONE =
      new SalvageHints(Optional.empty(), ExpectedLayouts.NONE, Optional.empty());

  public SalvageHints(
      Optional<WriteHistory> history, ExpectedLayouts layouts, Optional<String> only) {
    this(history, layouts, only, RollbackMode.AUTOMATIC);
  }
}
