package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.manifest.FindingSpool;
import dev.chunkwatch.queries.advice.Advice;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Verdicts for people: findings in groups, how much a checksum covers, what happened, what to do.
 */
final class TextVerdictPrinter implements VerdictPrinter {
  private static final int SHOWN_PER_PROBLEM = 20;
  private static final int SHOWN_PER_NOTE = 3;

  private final Terminal out;
  private final boolean all;
  private final boolean watched;
  private final boolean folder;
  private final VerdictTotals totals = new VerdictTotals();

  /** The sentences on intact targets that were printed. Each is printed only once. */
  private final Set<String> printedOnce = new HashSet<>();

  private @Nullable Group group;
  private long inGroup;
  private boolean anyPrinted;

  private record Group(Outcome outcome, @Nullable String array, FindingKind kind) {}

  /**
   * With {@code watched}, the general remarks on intact targets, such as to use {@code run}, are
   * left out. For a {@code folder}, intact targets are only counted unless {@code all} is set.
   */
  TextVerdictPrinter(Terminal out, boolean all, boolean watched, boolean folder) {
    this.folder = folder;
    this.watched = watched;
    this.out = out;
    this.all = all;
  }

  @Override
  public void print(VerifyReport report, FindingSpool findings) throws IOException {
    totals.add(report);
    if (folder && !all && report.outcome() == Outcome.INTACT) {
      return;
    }
    if (anyPrinted) {
      line("");
    }
    anyPrinted = true;
    line(
        styled(report.outcome(), VerdictPrinter.word(report.outcome()))
            + "  "
            + out.styled(Style.BOLD, Terminal.escape(report.path())));
    if (report.format() != Format.UNKNOWN) {
      line("  " + summary(report));
    }
    findings.drainTo(this::print);
    endGroup();
    if (report.outcome() != Outcome.INTACT) {
      String lead = report.outcome() == Outcome.UNVERIFIED ? "" : "What probably happened: ";
      line("  " + lead + Terminal.escape(report.explanation()));
    } else if (!watched && printedOnce.add(report.explanation())) {
      line("  " + out.styled(Style.FAINT, report.explanation()));
    }
    for (String sentence : Advice.on(report, watched)) {
      if (report.outcome() != Outcome.INTACT || (!watched && printedOnce.add(sentence))) {
        line("  " + Terminal.escape(sentence));
      }
    }
    out.writer().flush();
  }

  @Override
  public void otherFiles(long skipped, long matched) {
    totals.otherFiles(skipped, matched);
  }

  @Override
  public void finish() {
    if (folder || totals.targets() > 1) {
      out.line((anyPrinted ? "\n" : "") + totals.counts(this::styled));
    }
    if (folder) {
      totals.remarks().forEach(remark -> out.line(out.styled(Style.FAINT, remark)));
    }
  }

  private static String summary(VerifyReport report) {
    String counts =
        VerdictPrinter.word(report.format())
            + ", "
            + Units.count(report.arrays(), "array")
            + ", "
            + Units.count(report.chunks(), "chunk")
            + " checked";
    return report.bytesChecked() == 0
        ? counts
        : counts + ", " + VerdictTotals.coverage(report.bytesChecked(), report.bytesVouched());
  }

  private void print(Finding finding) {
    Group next = new Group(finding.outcome(), finding.array(), finding.kind());
    if (!next.equals(group)) {
      endGroup();
      group = next;
      String where =
          finding.array() == null || finding.array().isEmpty() ? "" : " in " + finding.array();
      line(
          "  "
              + styled(finding.outcome(), finding.severity())
              + " "
              + finding.kind()
              + Terminal.escape(where));
    }
    if (inGroup++ < shown(next)) {
      line("    " + place(finding) + Terminal.escape(finding.detail()));
    }
  }

  private void endGroup() {
    if (group != null && inGroup > shown(group)) {
      line(
          "    "
              + out.styled(
                  Style.FAINT, "and " + (inGroup - shown(group)) + " more; --all lists them"));
    }
    group = null;
    inGroup = 0;
  }

  private long shown(Group of) {
    if (all) {
      return Long.MAX_VALUE;
    }
    return of.outcome() == Outcome.INTACT ? SHOWN_PER_NOTE : SHOWN_PER_PROBLEM;
  }

  /** Elements are given as a Python slice. */
  private static String place(Finding finding) {
    StringJoiner place = new StringJoiner(", ", "", ": ").setEmptyValue("");
    if (finding.chunk() != null && !finding.chunk().isEmpty()) {
      place.add(
          (finding.kind().equals(FindingKind.ABSENT_CHUNKS) ? "from chunk " : "chunk ")
              + finding.chunk());
    }
    if (finding.region() != null && !finding.region().isEmpty()) {
      place.add(
          "elements "
              + finding.region().stream()
                  .map(range -> range.start() + ":" + range.stop())
                  .toList());
    }
    return place.toString();
  }

  private String styled(Outcome outcome, String text) {
    Style style =
        switch (outcome) {
          case INTACT -> Style.GREEN;
          case UNVERIFIED, INCOMPLETE -> Style.YELLOW;
          case DAMAGED -> Style.RED;
        };
    return out.styled(style, text);
  }

  private void line(String text) {
    out.writer().println(text);
  }
}
