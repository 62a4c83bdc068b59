package dev.chunkwatch.formats.salvage;

/** Whether salvage rolls a guarded file back to its last commit. */
public enum RollbackMode {
  /** If its log matches it, and the guard could see the commits. */
  AUTOMATIC,
  /** With any matching log. Without one, salvage is refused. */
  REQUIRED,
  /** Never, and a restore is undone. */
  AS_LEFT
}
