package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Public files, which are not part of the project. The test is skipped where they are absent. */
class Hdf5CorpusTest {
  private static final List<String> UNFINISHED =
      List.of("status-flags=1", "status-flags=5", "dangling-external-link", "virtual-printf");
  private static final List<String> UNSUPPORTED =
      List.of("filter:zfp", "filter:fcidecomp", "filter:32002");

  @Test
  void everyPublicFileGetsTheVerdictThatItsFeaturesCallFor() throws IOException {
    Path corpus = Project.file("../shared/corpus");
    assumeTrue(Files.isDirectory(corpus), "the corpus is not here");
    List<String[]> rows =
        Files.readAllLines(corpus.resolve("MANIFEST.tsv")).stream()
            .map(line -> line.split("\t", -1))
            .filter(row -> row[1].equals("hdf5") || row[1].equals("netcdf4"))
            .toList();
    assertThat(rows).isNotEmpty();
    // A few of these files have datasets that were never written.
    VerifyOptions options = VerifyOptions.DEFAULT.withAllowGaps(true);
    assertSoftly(
        softly -> {
          for (String[] row : rows) {
            VerifyReport report = Hdf5Fixtures.verify(corpus.resolve(row[0]), options);
            softly
                .assertThat(report.outcome())
                .as("%s %s", row[0], report.findings())
                .isEqualTo(expected(List.of(row[3].split(",", -1))));
            if (row[1].equals("hdf5")) {
              softly.assertThat(report.arrays()).as(row[0]).isEqualTo(Long.parseLong(row[2]));
            }
          }
        });
  }

  private static Outcome expected(List<String> features) {
    if (!Collections.disjoint(features, UNFINISHED)) {
      return Outcome.INCOMPLETE;
    }
    return Collections.disjoint(features, UNSUPPORTED) ? Outcome.INTACT : Outcome.UNVERIFIED;
  }
}
