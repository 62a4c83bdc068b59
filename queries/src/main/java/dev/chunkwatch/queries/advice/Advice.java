package dev.chunkwatch.queries.advice;

import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** What to do about a verdict, and what not to do. */
public final class Advice {
  private Advice() {}

  /**
   * Sentences in the order to act on them; a command is the end of its sentence.
   *
   * @param watched whether the verdict is the revalidator's, which compares with digests and not
   *     with a manifest
   */
  public static List<String> on(VerifyReport report, boolean watched) {
    Set<FindingKind> kinds =
        report.findings().stream()
            .filter(finding -> finding.outcome() != Outcome.INTACT)
            .map(Finding::kind)
            .collect(Collectors.toSet());
    String path = Shell.quote(report.path().toString());
    List<String> advice = new ArrayList<>();
    boolean unclosed = kinds.contains(FindingKind.UNCLOSED);
    boolean guarded = kinds.contains(FindingKind.ROLLBACK_LOG);
    if (unclosed) {
      advice.add(
          "Never run plain `h5clear -s` on it: that can cut the file short and destroy the data.");
    }
    if (guarded) {
      advice.add(onRollbackLog(report));
    } else if (unclosed) {
      advice.add(onUnclosed(report, kinds.contains(FindingKind.NEVER_FLUSHED)));
    }
    if (kinds.contains(FindingKind.RESTORED) && !guarded) {
      advice.add("It opens as it is. Resume its job: it is finished once a writer has closed it.");
    }
    if (kinds.contains(FindingKind.UNCOUNTED_RECORDS)) {
      advice.add(
          "Do not append to it, which would overwrite those records. Once the writer is gone, run: "
              + Recovery.NEW_FILE.command(report.path().toString()));
    }
    if (kinds.contains(FindingKind.STALE_CONSOLIDATED)) {
      advice.add(
          "Once no writer is at work, run: python -c 'import sys, zarr; zarr.consolidate_metadata(sys.argv[1])' "
              + path);
    }
    if (kinds.contains(FindingKind.WRONG_SEPARATOR)) {
      advice.add(
          "Change that one setting, and consolidate the metadata again if it was. No chunk needs to change.");
    }
    if (kinds.contains(FindingKind.PLACEHOLDER)) {
      advice.add(
          "Fetch the data, after logging in if the server asks for that, then run: chunkwatch verify "
              + path);
    }
    if (kinds.contains(FindingKind.TEXT_MODE)) {
      advice.add("Transfer it in binary mode.");
    }
    if (kinds.contains(FindingKind.OUT_OF_STEP)) {
      advice.add(
          "Do not append to it as it is, which would add steps a second time. First resize the longer arrays to the shortest.");
    }
    if (kinds.contains(FindingKind.GAP)) {
      advice.add(
          "Write the missing values in place (in xarray, with `region=`). Do not repeat an append, which would add its steps a second time. If the gaps are meant, pass --allow-gaps.");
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
    if (report.outcome() == Outcome.DAMAGED && !unclosed && !guarded) {
      advice.addAll(onDamaged(report, kinds));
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

  /**
   * Names a check that would find the fault again: some show only against a manifest or digests.
   */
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

  /** The finding names {@code --rollback} for a log that salvage uses only on request. */
  private static String onRollbackLog(VerifyReport report) {
    boolean onRequest =
        report.findings().stream()
            .filter(finding -> finding.kind().equals(FindingKind.ROLLBACK_LOG))
            .anyMatch(finding -> finding.detail().contains("--rollback"));
    return "To get the file at its last commit, once the writer is gone, run: "
        + Recovery.NEW_FILE.command(report.path().toString())
        + (onRequest ? " --rollback" : "");
  }

  private static String onUnclosed(VerifyReport report, boolean neverFlushed) {
    return (neverFlushed
            ? "Chunks that reached the disk, if any did, are still in it. Unless its job was watched, add --like and a healthy file of the same program to: "
            : "Once the writer is gone, run: ")
        + Recovery.NEW_FILE.command(report.path().toString());
  }

  private static List<String> onDamaged(VerifyReport report, Set<FindingKind> kinds) {
    Recovery recovery = Recovery.of(report.format().name().toLowerCase(Locale.ROOT), true, kinds);
    String command = recovery.command(report.path().toString());
    return switch (recovery) {
      case NEW_FILE -> List.of("To keep what is still readable, run: " + command);
      case SLICES -> List.of("To list the slices to rewrite, run: " + command);
      case NOTHING -> List.of();
    };
  }

  private static List<String> onIntact(VerifyReport report) {
    List<String> advice = new ArrayList<>();
    List<String> filters =
        report.findings().stream()
            .filter(f -> f.kind().equals(FindingKind.NEEDS_FILTER))
            .map(f -> f.detail())
            .toList();
    if (!filters.isEmpty()) {
      boolean onlyLzf = filters.stream().allMatch(filter -> filter.contains("(LZF)"));
      advice.add(
          "If a reader fails on it, it lacks that filter: in Python, %s; elsewhere, set HDF5_PLUGIN_PATH."
              .formatted(onlyLzf ? "read it with h5py" : "`import hdf5plugin` first"));
    }
    if (report.bytesVouched() < report.bytesChecked()) {
      advice.add(
          "Without a checksum, most changed bytes decode without error. --write-manifest records digests to compare with later.");
    }
    if (report.format().isStore()) {
      advice.add("If a job fails on it at random, run that job as: chunkwatch run -- COMMAND");
    }
    return advice;
  }
}
