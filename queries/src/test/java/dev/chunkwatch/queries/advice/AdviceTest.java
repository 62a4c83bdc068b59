package dev.chunkwatch.queries.advice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdviceTest {
  @ParameterizedTest
  @CsvSource({
    "content-mismatch, DAMAGED, false, with the same --manifest.",
    "missing-chunk, INCOMPLETE, false, with the same --manifest.",
    "missing-target, INCOMPLETE, false, with the same --manifest.",
    "content-mismatch, DAMAGED, true, chunkwatch revalidate /data/a.h5",
    "undecodable, DAMAGED, false, chunkwatch verify /data/a.h5"
  })
  void theAdvisedCheckIsOneThatWouldFindTheFaultAgain(
      String kind, Outcome outcome, boolean watched, String ending) {
    VerifyReport report =
        VerifyReport.of("/data/a.h5", Finding.of(new FindingKind(kind), outcome, "it is wrong"));

    assertThat(Advice.on(report, watched)).singleElement().asString().endsWith(ending);
  }

  @ParameterizedTest
  @CsvSource({"filter 32000 (LZF), read it with h5py", "filter 32001 (Blosc), import hdf5plugin"})
  void aFilterIsAdvisedWithThePythonPackageThatHasIt(String detail, String words) {
    VerifyReport report =
        VerifyReport.of("/data/a.h5", Finding.of(FindingKind.NEEDS_FILTER, Outcome.INTACT, detail));

    assertThat(Advice.on(report, false)).singleElement().asString().contains(words);
  }

  @ParameterizedTest
  @CsvSource({"salvage FILE, ''", "salvage --rollback FILE, ' --rollback'"})
  void aRollbackLogGivesTheCommandWithRealPaths(String detail, String flag) {
    VerifyReport report =
        VerifyReport.of(
            "/data/a.h5", Finding.of(FindingKind.ROLLBACK_LOG, Outcome.INCOMPLETE, detail));

    assertThat(Advice.on(report, false))
        .singleElement()
        .asString()
        .endsWith("chunkwatch salvage /data/a.h5 -o /data/a.salvaged.h5" + flag);
  }
}
