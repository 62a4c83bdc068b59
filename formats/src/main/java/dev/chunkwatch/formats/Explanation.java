package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.zarr.ZarrChecker;
import dev.chunkwatch.schemas.FindingKind;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What probably happened, for someone who has only the target and no history of it. */
final class Explanation {
  private static final String UNCHECKED =
      "Nothing wrong was found, but a part could not be checked.";

  private static final String METADATA_GONE =
      "A metadata file is gone, perhaps in a copy that left out names starting with a dot.";

  /** The first that applies wins, so causes come before their consequences. */
  private static final List<Cause> CAUSES =
      List.of(
          new Cause(
              "The data was never fetched: a pointer to it or a server's reply was saved in its place.",
              FindingKind.PLACEHOLDER),
          new Cause(
              "The file was copied as text, as by FTP in ASCII mode or by Git with line-ending conversion.",
              FindingKind.TEXT_MODE),
          new Cause(
              "Something wrote over the first bytes of the file. The rest was not checked, and may be whole.",
              FindingKind.BAD_SIGNATURE),
          new Cause(
              "A guarded writer was killed or is still running. Its rollback log can give the file as it was at the last commit.",
              FindingKind.ROLLBACK_LOG),
          new Cause(
              "The writer was killed, or is still running, before it first flushed: data may be on disk, but nothing points to it.",
              FindingKind.NEVER_FLUSHED),
          new Cause(
              "The writer was killed or is still running, so what it wrote after its last flush is not reachable.",
              FindingKind.UNCLOSED),
          new Cause(
              "The data ends early: a copy or download was interrupted, the disk filled up, or the writer was killed.",
              FindingKind.TRUNCATED),
          new Cause(
              "A chunk was emptied and never filled: its writer was killed or ran out of space, or is rewriting it right now.",
              FindingKind.EMPTY_CHUNK),
          new Cause(
              "The zip file was not closed by its writer, or was cut short or changed since.",
              FindingKind.BAD_ZIP),
          new Cause(
              "The file system kept the file's size but not its contents, as happens after a crash or an interrupted transfer.",
              FindingKind.ZEROED),
          new Cause(
              "Metadata is corrupt: a write to it was interrupted, two processes wrote at once, or storage changed it.",
              FindingKind.BAD_METADATA,
              FindingKind.OVERLAP,
              FindingKind.OUTSIDE_FILE),
          new Cause(
              "Stored bytes are not what was written: a write was interrupted, two processes wrote at once, or storage changed them.",
              FindingKind.UNDECODABLE,
              FindingKind.CHECKSUM_MISMATCH,
              FindingKind.WRONG_SIZE),
          new Cause(
              "The stored bytes differ from those that were recorded: they were rewritten or deleted, or changed in storage or in a copy.",
              FindingKind.CONTENT_MISMATCH),
          new Cause(
              "Something that was recorded is gone: a copy was interrupted, or it was deleted or purged.",
              FindingKind.MISSING_CHUNK,
              FindingKind.MISSING_TARGET),
          new Cause(
              "The file holds its guarded writer's last commit. It opens as it is, but lacks whatever the job had yet to write.",
              FindingKind.RESTORED),
          new Cause(
              "The file was created or emptied and never written: its writer failed at once, the disk was full, or it lost a race for the lock.",
              FindingKind.EMPTY_FILE),
          new Cause(
              "The writer was killed or is still running: its last records are on disk, but the header does not count them yet.",
              FindingKind.UNCOUNTED_RECORDS),
          new Cause(
              "A file that this one refers to was moved, deleted or never written.",
              FindingKind.MISSING_SOURCE),
          new Cause(
              "A source dataset is shorter than the region that it backs: its writer stopped early or is still at work.",
              FindingKind.MISSING_REGION),
          new Cause(METADATA_GONE, FindingKind.MISSING_METADATA),
          new Cause(
              "The data is all here, but the metadata gives another separator than the chunks' names have.",
              FindingKind.WRONG_SEPARATOR),
          new Cause(
              "An append or resize reached only some of the arrays before its writer stopped.",
              FindingKind.OUT_OF_STEP),
          new Cause(
              "The store was changed after its metadata was consolidated, so readers that trust the copy see an older store.",
              FindingKind.STALE_CONSOLIDATED),
          new Cause(
              "A writer was stopped in the middle of a chunk, or is still at work.",
              FindingKind.TEMPORARY_FILE),
          new Cause(
              "Some chunks were never written, held only the fill value, or have been deleted.",
              FindingKind.ABSENT_CHUNKS),
          new Cause(
              "The target changed while it was being checked, so something is still writing to it.",
              FindingKind.CHANGED),
          new Cause(
              "There is nothing at this path: it was moved or deleted, or its file system is not mounted here.",
              FindingKind.NOT_FOUND),
          new Cause(
              "A part reads but seems to hold no data: a writer skipped it or stopped early, its chunks were deleted, or it is meant to be empty.",
              FindingKind.GAP),
          new Cause(
              "This is in another format, or its first bytes are damaged.",
              FindingKind.UNKNOWN_FORMAT),
          new Cause(
              "The chunks were read but not decoded, and the manifest does not show them all to be sound.",
              FindingKind.NOT_DECODED),
          new Cause(
              "Nothing is wrong with the structure, but the data was not read.",
              FindingKind.STRUCTURE_ONLY),
          new Cause(
              "Nothing is wrong with the structure or with a sample of the data, but the rest was not read.",
              FindingKind.SAMPLED));

  private record Cause(String sentence, Set<FindingKind> kinds) {
    Cause(String sentence, FindingKind... kinds) {
      this(sentence, Set.of(kinds));
    }
  }

  private Explanation() {}

  static String of(Format format, Outcome outcome, List<Finding> findings) {
    if (outcome == Outcome.INTACT) {
      return format.isStore()
          ? "Every stored chunk decodes. Values that were lost or overwritten leave no trace, and can only be caught live."
          : "Every structure and all stored data could be read.";
    }
    if (format.isStore() && lacksOnlyItsRoot(findings)) {
      return METADATA_GONE + " The arrays themselves are whole.";
    }
    // If something is wrong, findings about unchecked parts are left out: they are not its cause.
    Outcome least = outcome == Outcome.UNVERIFIED ? outcome : Outcome.INCOMPLETE;
    Set<FindingKind> kinds =
        findings.stream()
            .filter(finding -> finding.outcome().compareTo(least) >= 0)
            .map(Finding::kind)
            .collect(Collectors.toSet());
    return CAUSES.stream()
        .filter(cause -> !Collections.disjoint(cause.kinds(), kinds))
        .map(Cause::sentence)
        .findFirst()
        .orElse(
            outcome == Outcome.UNVERIFIED ? UNCHECKED : "A part is missing or has been changed.");
  }

  private static boolean lacksOnlyItsRoot(List<Finding> findings) {
    return findings.stream()
        .filter(finding -> finding.outcome() != Outcome.INTACT)
        .allMatch(
            finding ->
                finding.kind().equals(FindingKind.MISSING_METADATA)
                    && finding.detail().startsWith(ZarrChecker.NO_ROOT));
  }
}
