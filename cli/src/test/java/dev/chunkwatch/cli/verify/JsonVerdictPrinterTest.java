package dev.chunkwatch.cli.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.manifest.FindingSpool;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class JsonVerdictPrinterTest {
  @Test
  void aKindFromALaterReleaseIsPrintedUnderItsOwnWord() throws IOException {
    Finding finding = Finding.of(FindingKind.TRUNCATED, Outcome.DAMAGED, "it is wrong");
    Verdict verdict = VerdictConverter.toVerdict("id", VerifyReport.of("/a.h5", finding));
    verdict.getFindings().get(0).setKind("invented-later");
    StringWriter out = new StringWriter();

    VerifyReport report = VerdictConverter.toReport(verdict);
    try (FindingSpool findings = new FindingSpool()) {
      report.findings().forEach(findings);
      new JsonVerdictPrinter(out, true).print(report, findings);
    }

    assertThat(out.toString()).contains("\"kind\":\"invented-later\"", "\"verdict\":\"damaged\"");
  }
}
