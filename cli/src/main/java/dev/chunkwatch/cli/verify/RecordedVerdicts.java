package dev.chunkwatch.cli.verify;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.manifest.FindingSpool;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.util.List;

/** Prints the revalidator's verdicts just as {@code verify} prints its own. */
public final class RecordedVerdicts {
  private RecordedVerdicts() {}

  /** A target with no verdict is unverified. */
  public static void print(List<FileState> targets, boolean json) throws IOException {
    Terminal out = Terminal.standardOutput();
    VerdictPrinter printer =
        json
            ? new JsonVerdictPrinter(out.writer(), true)
            : new TextVerdictPrinter(out, false, true, false);
    for (FileState target : targets) {
      VerifyReport report = reportOn(target);
      try (FindingSpool findings = new FindingSpool()) {
        report.findings().forEach(findings);
        printer.print(report, findings);
      }
    }
    printer.finish();
  }

  private static VerifyReport reportOn(FileState target) {
    return target.getVerdict() == null
        ? pending(target)
        : VerdictConverter.toReport(target.getVerdict());
  }

  private static VerifyReport pending(FileState target) {
    String why =
        target.getWriters() > 0
            ? "It is still being written: %s so far."
                .formatted(Units.bytes(target.getBytesWritten()))
            : "It has not been checked yet.";
    return VerifyReport.of(
        target.getPath(), Finding.of(FindingKind.PENDING, Outcome.UNVERIFIED, why));
  }
}
