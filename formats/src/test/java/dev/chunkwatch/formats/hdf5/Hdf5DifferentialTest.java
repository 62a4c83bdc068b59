package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Damages files in seeded ways and compares our verdict with what the HDF5 and netCDF libraries can
 * still read. {@code -Dchunkwatch.cases=N} sets how many, and {@code -Dchunkwatch.seed=N} the
 * first.
 */
class Hdf5DifferentialTest {
  private static final int CASES = Integer.getInteger("chunkwatch.cases", 60);
  private static final int FIRST_SEED = Integer.getInteger("chunkwatch.seed", 0);

  /**
   * One damaged copy.
   *
   * @param errors what the library could not read
   * @param onlyData whether all changed bytes lie in chunks
   * @param checksummed whether every chunk that was hit has a checksum
   * @param hit the chunks whose bytes changed
   * @param unreadable the chunks that the library could not read
   */
  record Case(
      String path,
      String story,
      List<String> errors,
      boolean changed,
      boolean onlyData,
      boolean cut,
      boolean checksummed,
      List<String> hit,
      List<String> unreadable) {}

  @Test
  void whatTheLibraryCannotReadIsFlaggedAndDamagedChunksAreNamed(@TempDir Path folder)
      throws IOException {
    String output =
        Hdf5Fixtures.script(Python.CURRENT, "damage.py", folder, FIRST_SEED, CASES)
            .within(Duration.ofSeconds(120L + CASES))
            .output();
    List<Case> cases = Hdf5Fixtures.JSON.readerFor(Case.class).<Case>readValues(output).readAll();
    assertThat(cases).hasSize(CASES);
    assertSoftly(softly -> cases.forEach(each -> compare(each, softly)));

    long unreadable = cases.stream().filter(each -> !each.errors().isEmpty()).count();
    assertThat(unreadable).isGreaterThanOrEqualTo(CASES / 3);
    System.out.printf("%d cases, of which the library could not read %d%n", CASES, unreadable);
  }

  private static void compare(Case damaged, SoftAssertions softly) {
    List<Finding> findings = new ArrayList<>();
    VerifyReport report =
        Hdf5Fixtures.verify(
            Path.of(damaged.path()), VerifyOptions.DEFAULT.withOnFinding(findings::add));
    String story = damaged.story() + " " + damaged.errors() + " " + report.findings();
    List<String> named =
        findings.stream()
            .filter(finding -> finding.outcome() == Outcome.DAMAGED && finding.chunk() != null)
            .map(finding -> finding.array() + finding.chunk())
            .toList();

    softly
        .assertThat(findings)
        .as(story)
        .noneMatch(f -> f.kind().equals(FindingKind.INTERNAL_ERROR));
    if (!damaged.errors().isEmpty()) {
      softly.assertThat(report.outcome()).as(story).isNotEqualTo(Outcome.INTACT);
    }
    if (!damaged.changed()) {
      softly.assertThat(report.outcome()).as(story).isEqualTo(Outcome.INTACT);
    }
    if (damaged.onlyData()) {
      // The library takes some chunks of the wrong size, which we do not.
      softly.assertThat(damaged.unreadable()).as(story).isSubsetOf(named);
      softly.assertThat(named).as(story).isSubsetOf(damaged.hit());
    }
    if (damaged.cut()) {
      // A chunk whose index went with it cannot be named, and one whose heap went is lost too.
      List<String> cutOff = damaged.hit().stream().filter(hit -> isListed(hit, findings)).toList();
      softly.assertThat(cutOff).as(story).isSubsetOf(named);
      softly
          .assertThat(named.stream().filter(chunk -> !chunk.matches("(records|sequences).*")))
          .as(story)
          .isSubsetOf(damaged.hit());
    }
  }

  /** Whether no metadata that could lead to this chunk was reported lost. */
  private static boolean isListed(String chunk, List<Finding> findings) {
    return findings.stream()
        .filter(finding -> finding.outcome() != Outcome.INTACT && finding.chunk() == null)
        .filter(finding -> !finding.detail().startsWith("the file has "))
        .noneMatch(finding -> finding.array() == null || chunk.startsWith(finding.array() + "["));
  }
}
