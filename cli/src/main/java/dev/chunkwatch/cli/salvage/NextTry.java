package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.salvage.SalvageOptions;
import dev.chunkwatch.formats.salvage.SalvageReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Makes a report without a result name the next thing that could work, and no flag that was given.
 *
 * @param given the long names of the flags on the command line
 */
record NextTry(Set<String> given) {
  /** A clause that tells the user what to do starts like this. */
  private static final Pattern ADVICE = Pattern.compile("; (try|transfer|what lay beyond)\\b");

  private static final String WITH_HISTORY = "if its job was watched, salvage it with its history";

  SalvageReport addTo(SalvageReport report) {
    String reason = report.nothingBecause();
    if (reason == null) {
      return report;
    }
    String untried = withoutGivenFlags(reason);
    if (!ADVICE.matcher(untried).find() && !untried.contains(" --")) {
      untried += "; " + next(report);
    }
    if (reason.equals(SalvageOptions.NO_DATA)) {
      untried += "; --allow-empty keeps its structure and attributes";
    }
    return report.withoutResult(
        untried, report.notes().stream().map(this::withoutGivenFlags).toList());
  }

  private String next(SalvageReport report) {
    boolean hdf5 = report.format() != Format.NETCDF3 && !report.format().isStore();
    boolean looseBytes = hdf5 && report.unplacedBytes() > 0;
    if (report.means().contains(SalvageReport.Means.ROLLBACK) && !given.contains("--as-left")) {
      return "--as-left may get what was written after the last commit";
    } else if (looseBytes && !given.contains("--like") && !given.contains("--dtype")) {
      return "give a healthy file of the same program with --like"
          + (given.contains("--no-history") ? ", or " + WITH_HISTORY : "");
    } else if (looseBytes && given.contains("--no-history")) {
      return WITH_HISTORY;
    } else if (looseBytes && !given.contains("--dataset")) {
      return "if the loose chunks are all of one dataset, name it with --dataset";
    } else if (report.format().isStore()) {
      return "copy the metadata files from a store that the same program wrote";
    }
    return "restore it from a backup or snapshot, or write it again under `chunkwatch run --guard`";
  }

  /** Drops the later clauses of a sentence that advise a flag which was given. */
  private String withoutGivenFlags(String sentence) {
    List<String> kept = new ArrayList<>();
    for (String clause : sentence.split("; ", -1)) {
      if (kept.isEmpty() || given.stream().noneMatch(clause::contains)) {
        kept.add(clause);
      }
    }
    return String.join("; ", kept);
  }
}
