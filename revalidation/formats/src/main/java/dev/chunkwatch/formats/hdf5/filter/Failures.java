package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.Decompressor;

/** The wording that all filters share. */
final class Failures {
  private Failures() {}

  static void require(boolean sound, String filter, String otherwise) throws Defect {
    if (!sound) {
      throw Defect.damaged("undecodable", "the " + filter + " data does not decode: " + otherwise);
    }
  }

  /** The size that a filter's header claims, once it is known to be within the limit. */
  static int claimedSize(String filter, long size, int limit) throws Defect {
    if (size < 0 || size > limit) {
      throw Defect.damaged(
          Decompressor.WRONG_SIZE,
          "the " + filter + " data decodes to more than the " + limit + " bytes expected");
    }
    return (int) size;
  }
}
