package dev.chunkwatch.cli.verify;

import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What to do about a verdict, and what not to do. */
final class Advice {
  private Advice() {}

  /**
   * Sentences in the order to act on them; a command is the end of its sentence.
   *
   * @param watched whether the verdict is the revalidator's, whose digests are not a manifest's
   */
  static List<String> on(VerifyReport report, boolean watched) {
    Set<FindingKind> kinds =
        report.findings().stream()
            .filter(finding -> finding.outcome() != Outcome.INTACT)
            .map(Finding::kind)
            .collect(Collectors.toSet());
    String path = Shell.quote(report.path().toString());
    List<String> advice = new ArrayList<>();
    if (kinds.contains(FindingKind.UNCLOSED)) {
      advice.addAll(onUnclosed(report, kinds.contains(FindingKind.NEVER_FLUSHED)));
    }
    if (kinds.contains(FindingKind.UNCOUNTED_RECORDS)) {
      advice.add(
          "Do not append to it, which would overwrite those records. Once the writer is gone, run: "
              + Shell.salvage(report.path().toString()));
    }
    if (kinds.contains(FindingKind.STALE_CONSOLIDATED)) {
      advice.add(
          "Once no writer is at work, run: python -c 'import sys, zarr; zarr.consolidate_metadata(sys.argv[1])' "
              + path);
    }
    if (kinds.contains(FindingKind.OUT_OF_STEP)) {
      advice.add("Resize the longer arrays to the shortest, then repeat the append.");
    }
    if (kinds.contains(FindingKind.EMPTY_FILE)
        || kinds.contains(FindingKind.TEMPORARY_FILE)
        || kinds.contains(FindingKind.ABSENT_CHUNKS)) {
      advice.add(
          "If its writer has ended, write it again, and hear at once if that fails: chunkwatch run -- COMMAND");
    }
    if (report.outcome() == Outcome.DAMAGED
        || kinds.contains(FindingKind.MISSING_CHUNK)
        || kinds.contains(FindingKind.MISSING_TARGET)) {
      advice.add(
          "If this is a copy, copy it again. Otherwise restore or recompute what is named above, then "
              + checkAgain(path, kinds, watched));
    }
    if (report.outcome() == Outcome.DAMAGED
        && !kinds.contains(FindingKind.UNCLOSED)
        && !kinds.contains(FindingKind.BAD_ZIP)) {
      advice.addAll(onDamaged(report));
    }
    if (kinds.contains(FindingKind.TOO_LARGE)) {
      advice.add(
          "To allow more memory, run: CHUNKWATCH_JAVA_OPTS=-Xmx16g chunkwatch verify " + path);
    }
    if (kinds.contains(FindingKind.CHANGED)) {
      advice.add("Once its writer has ended, run: chunkwatch verify " + path);
    }
    if (kinds.contains(FindingKind.STRUCTURE_ONLY)) {
      advice.add("To check the data too, run: chunkwatch verify " + path);
    }
    if (report.outcome() == Outcome.INTACT) {
      advice.addAll(onIntact(report));
    }
    return advice;
  }

  /** What only digests showed, a check without those digests would pass. */
  private static String checkAgain(String path, Set<FindingKind> kinds, boolean watched) {
    boolean differs = kinds.contains(FindingKind.CONTENT_MISMATCH);
    if (!watched
        && (differs
            || kinds.contains(FindingKind.MISSING_CHUNK)
            || kinds.contains(FindingKind.MISSING_TARGET))) {
      return "verify it again with the same --manifest.";
    }
    return "run: chunkwatch " + (differs ? "revalidate " : "verify ") + path;
  }

  private static List<String> onUnclosed(VerifyReport report, boolean neverFlushed) {
    return List.of(
        "Never run plain `h5clear -s` on it: that can cut the file short and destroy the data.",
        (neverFlushed
                ? "Its chunks are still in it. Unless its job was watched, add --like and a healthy file of the same program to: "
                : "Once the writer is gone, run: ")
            + Shell.salvage(report.path().toString()));
  }

  private static List<String> onDamaged(VerifyReport report) {
    return switch (report.format()) {
      case HDF5, NETCDF3, NETCDF4 ->
          List.of(
              "To keep what is still readable, run: " + Shell.salvage(report.path().toString()));
      case ZARR2, ZARR3 ->
          List.of(
              "To list the slices to rewrite, run: chunkwatch salvage "
                  + Shell.quote(report.path().toString()));
      case UNKNOWN -> List.of();
    };
  }

  private static List<String> onIntact(VerifyReport report) {
    List<String> advice = new ArrayList<>();
    if (report.bytesVouched() < report.bytesChecked()) {
      advice.add(
          "Without a checksum, most changed bytes decode without error. --write-manifest records digests to compare with later.");
    }
    if (report.format() == Format.ZARR2 || report.format() == Format.ZARR3) {
      advice.add("If a job fails on it at random, run that job as: chunkwatch run -- COMMAND");
    }
    return advice;
  }
}
