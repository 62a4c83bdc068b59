package dev.chunkwatch.formats.check;

import dev.chunkwatch.formats.storage.FileChangedException;
import dev.chunkwatch.schemas.FindingKind;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import java.util.zip.ZipException;

/**
 * Turns a failed read into a finding. Most failures say nothing about the data, so they are
 * unverified and not damaged.
 */
public final class ReadFailures {

  private ReadFailures() {}

  /** For something that was there a moment ago; {@code subject} starts the sentence. */
  public static Finding finding(String subject, IOException e) {
    if (e instanceof ZipException) {
      return Finding.of(
          FindingKind.BAD_ZIP, Outcome.DAMAGED, subject + " is damaged: " + reason(e));
    }
    if (e instanceof NoSuchFileException) {
      return Finding.of(
          FindingKind.CHANGED, Outcome.UNVERIFIED, subject + " vanished during the check");
    }
    if (e instanceof FileChangedException) {
      return Finding.of(
          FindingKind.CHANGED, Outcome.UNVERIFIED, subject + " changed during the check");
    }
    if (e instanceof EOFException) {
      return Finding.of(
          FindingKind.CHANGED, Outcome.UNVERIFIED, subject + " shrank during the check");
    }
    return Finding.of(
        FindingKind.UNREADABLE, Outcome.UNVERIFIED, subject + " cannot be read: " + reason(e));
  }

  /** Whether a finding is about the reading and not about the data. */
  public static boolean caused(Finding finding) {
    return finding.kind().equals(FindingKind.CHANGED)
        || finding.kind().equals(FindingKind.UNREADABLE);
  }

  /** Whether a read failed because nothing is at its location. */
  public static boolean isMissing(IOException e) {
    return e instanceof NoSuchFileException;
  }

  /** The cause in words, without the path that Java puts in its place. */
  public static String reason(IOException e) {
    if (e instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (e instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    String reason = e instanceof FileSystemException failure ? failure.getReason() : e.getMessage();
    return Objects.requireNonNullElse(reason, e.getClass().getSimpleName());
  }
}
