package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.salvage.Certainty;
import java.util.List;
import java.util.OptionalInt;

/**
 * Evidence that some bytes are a chunk, or a part of one.
 *
 * @param position in the chunk grid; empty for a dataset in one piece
 * @param offset from the start of the file
 * @param checked whether the bytes have been decoded already
 * @param maybeOutdated whether an unwatched writer may have changed the chunk since
 */
public record Claim(
    List<Long> position,
    long offset,
    long size,
    int mask,
    OptionalInt crc32c,
    Certainty certainty,
    boolean checked,
    boolean maybeOutdated) {
  public Claim(
      List<Long> position,
      long offset,
      long size,
      int mask,
      OptionalInt crc32c,
      Certainty certainty,
      boolean checked) {
    this(position, offset, size, mask, crc32c, certainty, checked, false);
  }

  public static Claim inferred(List<Long> position, long offset, long size) {
    return new Claim(position, offset, size, 0, OptionalInt.empty(), Certainty.INFERRED, false);
  }

  public Claim atBest(Certainty limit) {
    return new Claim(
        position, offset, size, mask, crc32c, certainty.atBest(limit), checked, maybeOutdated);
  }
}
