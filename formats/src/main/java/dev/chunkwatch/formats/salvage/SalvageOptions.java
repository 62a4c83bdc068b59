package dev.chunkwatch.formats.salvage;

/**
 * What kind of result is wanted.
 *
 * @param copyStore whether a Zarr store gives a repaired copy, in place of a list of slices
 * @param requireData whether a file with only structure and attributes counts as no result
 */
public record SalvageOptions(boolean copyStore, boolean requireData) {
  public static final SalvageOptions DEFAULT = new SalvageOptions(false, false);

  /** The reason that is given for a result which is refused. */
  public static final String NO_DATA = "no dataset has any data that could be placed";

  /** Whether data is required, and the report of a file has none. */
  public boolean refuses(SalvageReport report) {
    return requireData
        && report.datasets().stream()
            .allMatch(array -> array.recovered().chunks() + array.inferred().chunks() == 0);
  }
}
