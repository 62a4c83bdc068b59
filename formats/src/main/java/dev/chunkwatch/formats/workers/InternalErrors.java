package dev.chunkwatch.formats.workers;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.WorkingFolders;
import dev.chunkwatch.schemas.FindingKind;

/**
 * Turns a failure of Chunkwatch itself into an unverified finding. It says nothing about the data,
 * and must not end the other checks.
 */
public final class InternalErrors {
  private InternalErrors() {}

  public static Finding finding(Throwable error) {
    if (error instanceof OutOfMemoryError) {
      return Finding.of(FindingKind.TOO_LARGE, Outcome.UNVERIFIED, "the check ran out of memory");
    }
    if (error instanceof LinkageError) {
      String why =
          WorkingFolders.temporaryFolderTrouble()
              .orElse(error + " (is the temporary folder mounted noexec?)");
      return Finding.of(
          FindingKind.CODEC_UNAVAILABLE,
          Outcome.UNVERIFIED,
          "a decompressor does not load here: " + why);
    }
    return Finding.of(
        FindingKind.INTERNAL_ERROR,
        Outcome.UNVERIFIED,
        "the check failed, which is a bug: " + error);
  }
}
