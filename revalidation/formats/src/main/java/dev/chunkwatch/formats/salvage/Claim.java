package dev.chunkwatch.formats.salvage;

import java.util.List;
import java.util.OptionalInt;

/**
 * Evidence that some bytes are a chunk, or a part of one.
 *
 * @param position in the chunk grid; empty for a dataset in one piece
 * @param offset from the start of the file
 * @param checked whether the bytes have been decoded already
 */
record Claim(
    List<Long> position,
    long offset,
    long size,
    int mask,
    OptionalInt crc32c,
    Certainty certainty,
    boolean checked) {
  static Claim inferred(List<Long> position, long offset, long size) {
    return new Claim(position, offset, size, 0, OptionalInt.empty(), Certainty.INFERRED, false);
  }

  Claim atBest(Certainty limit) {
    return new Claim(position, offset, size, mask, crc32c, certainty.atBest(limit), checked);
  }
}
