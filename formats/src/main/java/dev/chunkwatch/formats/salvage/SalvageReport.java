package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.schemas.FindingKind;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a salvage got back.
 *
 * @param means what was used, best first
 * @param commitTime of the commit to which the file was rolled back, if that is known
 * @param rewrite for a Zarr store, what its owner must write again
 * @param unplacedChunks chunks that were found, but left out because their place is not known
 * @param unplacedBytes their size, and that of data that could not be told apart into chunks
 * @param bytes what became of each byte of the file, if the format's salvage counts that
 * @param mayHoldDamage whether damage is known that could not be left out or listed
 * @param nothingBecause why there is no result, if there is none
 */
public record SalvageReport(
    String path,
    Format format,
    List<Means> means,
    @Nullable Instant commitTime,
    List<Array> datasets,
    List<Slice> rewrite,
    long unplacedChunks,
    long unplacedBytes,
    @Nullable Bytes bytes,
    List<String> notes,
    boolean mayHoldDamage,
    @Nullable String nothingBecause) {

  /** A way to find data. */
  public enum Means {
    ROLLBACK,
    METADATA,
    SCAN,
    HISTORY,
    CARVING,
    RECORD_COUNT,
    ZARR_LIST,
    ZARR_COPY,
    TEXT_MODE
  }

  /**
   * The bytes of a file, each counted once.
   *
   * @param used values that the result holds
   * @param metadata the structures that describe them
   * @param free zeros, and space that a sound file does not use
   * @param leftOut all others, which may be data
   */
  public record Bytes(long used, long metadata, long free, long leftOut) {
    public long total() {
      return used + metadata + free + leftOut;
    }
  }

  /** A dataset or variable. One that is stored in one piece counts as one chunk. */
  public record Array(String name, List<Long> shape, Part recovered, Part inferred, Part lost) {}

  /**
   * Some of an array's chunks.
   *
   * @param regions the elements that they cover, as boxes
   * @param regionsLeftOut how many more boxes there are
   */
  public record Part(long chunks, List<List<Range>> regions, long regionsLeftOut) {}

  /** A region of a Zarr array, and the kind of finding that names it. */
  public record Slice(String array, List<Range> region, FindingKind kind) {}

  public static SalvageReport nothing(String path, Format format, String why) {
    return new SalvageReport(
        path, format, List.of(), null, List.of(), List.of(), 0, 0, null, List.of(), false, why);
  }

  /** This report, for a salvage that writes no result after all. */
  public SalvageReport withoutResult(String why, List<String> newNotes) {
    return new SalvageReport(
        path,
        format,
        means,
        commitTime,
        datasets,
        rewrite,
        unplacedChunks,
        unplacedBytes,
        bytes,
        newNotes,
        false,
        why);
  }

  public SalvageReport withPath(String newPath) {
    return new SalvageReport(
        newPath,
        format,
        means,
        commitTime,
        datasets,
        rewrite,
        unplacedChunks,
        unplacedBytes,
        bytes,
        notes,
        mayHoldDamage,
        nothingBecause);
  }

  public static SalvageReport changed(String path, Format format) {
    return nothing(
        path, format, "the file changed while it was read; try again once its writer has ended");
  }
}
