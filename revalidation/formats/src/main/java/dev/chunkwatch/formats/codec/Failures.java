package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import org.jspecify.annotations.Nullable;

/** The wording that all decompressors share. */
public final class Failures {
  private Failures() {}

  public static Defect undecodable(String codec, @Nullable String reason) {
    return Defect.damaged(
        "undecodable",
        "the " + codec + " data does not decode" + (reason == null ? "" : ": " + reason));
  }

  public static Defect overflow(String codec, int limit) {
    return Defect.damaged(
        Decompressor.WRONG_SIZE,
        "the " + codec + " data decodes to more than the " + limit + " bytes expected");
  }
}
