package dev.chunkwatch.revalidator.verdict;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.verdict;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.Objects;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FingerprintBuilderTest {
  @TempDir static Path folder;

  @BeforeAll
  static void writeTargets() {
    Python.CURRENT
        .command(Project.file("revalidator/src/test/python/fingerprints.py"), folder)
        .env("PYTHONPATH", Project.file("examples"))
        .env("PYTHONDONTWRITEBYTECODE", 1)
        .output();
  }

  @Test
  void rowsOfTheSameSliceAreEqualAndThoseOfItsHealthyTwinAreNot() throws Exception {
    String first = fingerprint("same-slice/row_000.nc");

    assertThat(first).isNotNull().isEqualTo(fingerprint("same-slice/row_001.nc"));
    assertThat(fingerprint("healthy/row_001.nc")).isNotNull().isNotEqualTo(first);
    assertThat(fingerprint("healthy/row_000.nc")).isEqualTo(first);
  }

  @ParameterizedTest
  @ValueSource(strings = {"h5", "gzip.h5", "nc3", "zarr", "vector.h5"})
  void attributesMakeNoDifferenceAndOneValueDoes(String kind) throws Exception {
    assertThat(fingerprint("first." + kind))
        .isNotNull()
        .isEqualTo(fingerprint("stamped." + kind))
        .isNotEqualTo(fingerprint("altered." + kind));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tiny.h5",
        "constant.h5",
        "constant.gzip.h5",
        "constant.nc3",
        "constant.zarr",
        "constant.sharded.zarr",
        "template.NETCDF4",
        "template.NETCDF3_CLASSIC",
        "no-records.NETCDF4",
        "no-records.NETCDF3_CLASSIC",
        "template.zarr",
        "axes.h5"
      })
  void trivialDataHasNone(String name) throws Exception {
    assertThat(fingerprint(name)).isNull();
  }

  @Test
  void stringsThatLieOutsideTheirChunksHaveNone() throws Exception {
    assertThat(fingerprint("strings.h5")).isNull();
  }

  @Test
  void aSampleHasNone() throws Exception {
    var sample = RevalidatorFixtures.request("id", 50_000L, 0L, null);

    Verdict verdict =
        verdict(
            new RequestHandler(RevalidatorFixtures.config(0)),
            RevalidatorFixtures.key(folder.resolve("first.zarr")),
            sample);

    assertThat(verdict.getSampled()).isTrue();
    assertThat(verdict.getFingerprint()).isNull();
  }

  private static String fingerprint(String name) throws Exception {
    Verdict verdict = verdict(folder.resolve(name));
    // A template holds nothing, which is a gap.
    assertThat(Objects.requireNonNullElse(verdict.getOutcomeBesideGaps(), verdict.getOutcome()))
        .as("%s", verdict)
        .isEqualTo(Outcome.INTACT);
    return verdict.getFingerprint();
  }
}
