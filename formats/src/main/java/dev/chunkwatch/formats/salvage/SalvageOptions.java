package dev.chunkwatch.formats.salvage;

/**
 * What kind of result is wanted.
 *
 * @param copyStore whether a Zarr store gives a repaired copy, in place of a list of slices
 * @param requireData whether a file with only structure and attributes counts as no result
 */
public record SalvageOptions(boolean copyStore, boolean requireData) {
  public static final SalvageOptions DEFAULT = new SalvageOptions(false, false);

  /** Whether data is required, and the report of a file has none. */
  public boolean refuses(SalvageReport report) {
    return requireData
        && report.datasets().stream()
            .allMatch(array -> array.recovered().chunks() + array.inferred().chunks() == 0);
  }
}
