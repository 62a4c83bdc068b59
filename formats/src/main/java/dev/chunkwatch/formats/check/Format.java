package dev.chunkwatch.formats.check;

import java.util.Arrays;

/** What a target is, told by its content. Reports spell the name in lower case. */
public enum Format {
  HDF5(false),
  NETCDF3(false),
  NETCDF4(false),
  ZARR2(true),
  ZARR3(true),
  UNKNOWN(false);

  private final boolean store;

  Format(boolean store) {
    this.store = store;
  }

  /** The format that a report or a verdict names, or {@link #UNKNOWN}. */
  public static Format named(String word) {
    return Arrays.stream(values())
        .filter(format -> format.name().equalsIgnoreCase(word))
        .findFirst()
        .orElse(UNKNOWN);
  }

  /** Whether each chunk is a file of its own, which can be written again without the others. */
  public boolean isStore() {
    return store;
  }
}
