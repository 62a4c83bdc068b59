package dev.chunkwatch.formats.storage;

import java.util.Arrays;

/**
 * A hidden file that the write guard keeps beside an HDF5 file.
 *
 * @param trusted whether only the HDF5 file's owner, or only the present user, can have written it
 */
public record SideFile(long size, boolean trusted, SourceOpener opener) {
  /** Beside the file NAME, each is called .NAME and its suffix. */
  public enum Kind {
    ROLLBACK_LOG(".chunkwatch-log"),
    DISPLACED_BYTES(".chunkwatch-displaced");

    private final String suffix;

    Kind(String suffix) {
      this.suffix = suffix;
    }

    public String nameBeside(String file) {
      return "." + file + suffix;
    }
  }

  public static boolean isItsName(String name) {
    return name.startsWith(".")
        && Arrays.stream(Kind.values()).anyMatch(kind -> name.endsWith(kind.suffix));
  }
}
