package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import org.jspecify.annotations.Nullable;

/** Builds the defects that decompressors and filters throw, so that all are worded alike. */
public final class DecodeErrors {
  private DecodeErrors() {}

  public static Defect undecodable(String codec, @Nullable String reason) {
    return Defect.damaged(
        FindingKind.UNDECODABLE,
        "the " + codec + " data does not decode" + (reason == null ? "" : ": " + reason));
  }

  public static Defect overflow(String codec, int limit) {
    return Defect.damaged(
        FindingKind.WRONG_SIZE,
        "the " + codec + " data decodes to more than the " + limit + " bytes expected");
  }

  public static void require(boolean sound, String codec, String otherwise) throws Defect {
    if (!sound) {
      throw undecodable(codec, otherwise);
    }
  }

  /** The size that a header claims, once it is known to be within the limit. */
  public static int claimedSize(String codec, long size, int limit) throws Defect {
    if (size < 0 || size > limit) {
      throw overflow(codec, limit);
    }
    return (int) size;
  }
}
