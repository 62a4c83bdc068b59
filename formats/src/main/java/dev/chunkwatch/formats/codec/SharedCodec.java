package dev.chunkwatch.formats.codec;

import java.util.List;

/**
 * A compression that HDF5 and Zarr store alike, and that is undone without its settings. One line
 * in {@link #ALL} registers it for both formats.
 *
 * @param filterId the number that The HDF Group has registered for it
 * @param zarrName without {@code numcodecs.} in front
 * @param zarrSettings the settings that Zarr metadata may give it; any other makes the array
 *     unverified
 */
public record SharedCodec(
    Decompressor undo, int filterId, String zarrName, List<String> zarrSettings) {
  /** A method reference initialises no class, so no native library loads before it is needed. */
  public static final List<SharedCodec> ALL =
      List.of(
          new SharedCodec(Decompressor.BZIP2, 307, "bz2", List.of("level")),
          new SharedCodec(Decompressor.ZLIB, 1, "zlib", List.of("level")),
          new SharedCodec(Decompressor.ZSTD, 32015, "zstd", List.of("level", "checksum")));
}
