package dev.chunkwatch.queries.advice;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Shell;
import java.util.Set;

/** What {@code salvage} can do for a target. */
enum Recovery {
  /** It copies the readable data to a new file. */
  NEW_FILE,
  /** It lists the slices of a store that must be written again. */
  SLICES,
  NOTHING;

  /**
   * Decides from a verdict.
   *
   * @param format as a verdict spells it, such as "zarr3"
   * @param lostData whether it is damaged, or its writer died with it open
   * @param faults the kinds of the findings that are not intact
   */
  static Recovery of(String format, boolean lostData, Set<FindingKind> faults) {
    boolean leftOpen =
        faults.contains(FindingKind.UNCLOSED)
            || faults.contains(FindingKind.ROLLBACK_LOG)
            || faults.contains(FindingKind.UNCOUNTED_RECORDS);
    if (!(lostData || leftOpen)
        || format.equals("unknown")
        || faults.contains(FindingKind.BAD_ZIP)) {
      return NOTHING;
    }
    return Format.named(format).isStore() ? SLICES : NEW_FILE;
  }

  /** For anything but {@link #NOTHING}. */
  String command(String path) {
    return this == SLICES ? "chunkwatch salvage " + Shell.quote(path) : Shell.salvage(path);
  }
}
