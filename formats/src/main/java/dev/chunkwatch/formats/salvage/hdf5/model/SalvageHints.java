package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.WriteHistory;
import java.util.Optional;

/**
 * What is known of an HDF5 file from outside it.
 *
 * @param layouts datasets that it should hold, from a sibling or from the user
 * @param only the dataset to which all loose chunks belong, in the order of its grid
 * @param commit whether the bytes are a commit of the guard: consistent, but not finished
 */
public record SalvageHints(
    Optional<WriteHistory> history,
    ExpectedLayouts layouts,
    Optional<String> only,
    RollbackMode rollback,
    boolean commit) {
  public static final SalvageHints NONE =
      new SalvageHints(Optional.empty(), ExpectedLayouts.NONE, Optional.empty());

  public SalvageHints(
      Optional<WriteHistory> history, ExpectedLayouts layouts, Optional<String> only) {
    this(history, layouts, only, RollbackMode.AUTOMATIC);
  }

  public SalvageHints(
      Optional<WriteHistory> history,
      ExpectedLayouts layouts,
      Optional<String> only,
      RollbackMode rollback) {
    this(history, layouts, only, rollback, false);
  }

  /** What still holds for the file's last commit. The history is of later bytes. */
  public SalvageHints forCommit() {
    return new SalvageHints(Optional.empty(), layouts, Optional.empty(), rollback, true);
  }
}
