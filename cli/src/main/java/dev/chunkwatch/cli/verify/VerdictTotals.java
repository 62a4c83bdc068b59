package dev.chunkwatch.cli.verify;

import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BiFunction;

/** Adds up the verdicts of a run for its summary. */
final class VerdictTotals {
  private final Map<Outcome, Integer> byOutcome = new TreeMap<>(Comparator.reverseOrder());
  private long bytesChecked;
  private long bytesVouched;
  private long needingFilters;
  private long skipped;
  private long matched;

  void add(VerifyReport report) {
    byOutcome.merge(report.outcome(), 1, Integer::sum);
    bytesChecked += report.bytesChecked();
    bytesVouched += report.bytesVouched();
    if (report.findings().stream().anyMatch(f -> f.kind().equals(FindingKind.NEEDS_FILTER))) {
      needingFilters++;
    }
  }

  void otherFiles(long skipped, long matched) {
    this.skipped = skipped;
    this.matched = matched;
  }

  int targets() {
    return byOutcome.values().stream().mapToInt(count -> count).sum();
  }

  /** Such as "9 targets: 1 damaged, 8 intact; 2 other files skipped". */
  String counts(BiFunction<Outcome, String, String> style) {
    StringJoiner counts = new StringJoiner(", ", Units.count(targets(), "target") + ": ", "");
    byOutcome.forEach(
        (outcome, count) ->
            counts.add(style.apply(outcome, count + " " + VerdictPrinter.word(outcome))));
    return counts
        + (matched == 0 ? "" : "; " + Units.count(matched, "other file") + " as in the manifest")
        + (skipped == 0 ? "" : "; " + Units.count(skipped, "other file") + " skipped");
  }

  List<String> remarks() {
    List<String> remarks = new ArrayList<>();
    if (bytesChecked > 0) {
      remarks.add(coverage(bytesChecked, bytesVouched));
    }
    if (needingFilters > 0) {
      remarks.add(
          "Readers need an HDF5 filter plug-in for %s; --all names the filters."
              .formatted(Units.count(needingFilters, "target")));
    }
    return remarks;
  }

  static String coverage(long checked, long vouched) {
    // Rounding down keeps "100%" for all of it.
    long percent = (long) (100.0 * vouched / checked);
    return Units.bytes(checked) + " read; a checksum vouches for " + percent + "% of it";
  }
}
