package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.WriteHistory;
import java.util.Optional;

/**
 * What is known of a target from outside it.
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
    boolean commit,
    KnownDamage damage) {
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
    this(history, layouts, only, rollback, false, KnownDamage.NONE);
  }

  public SalvageHints withDamage(KnownDamage known) {
    return new SalvageHints(history, layouts, only, rollback, commit, known);
  }

  /** What still holds for the file's last commit. The history is of later bytes. */
  public SalvageHints forCommit() {
    return new SalvageHints(
        Optional.empty(),
        layouts,
        Optional.empty(),
        rollback,
        true,
        damage.isEmpty() ? damage : KnownDamage.IN_OTHER_VERSION);
  }
}
