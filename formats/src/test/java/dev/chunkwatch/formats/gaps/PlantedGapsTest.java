package dev.chunkwatch.formats.gaps;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.formats.Depth;
import dev.chunkwatch.formats.Stores;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Plants gaps in realistic fields, each with a healthy twin, and prints the share found. {@code
 * -Dchunkwatch.cases=N} and {@code -Dchunkwatch.seed=N} choose the cases.
 */
class PlantedGapsTest {
  private static final int CASES = Integer.getInteger("chunkwatch.cases", 36);
  private static final long SEED = Long.getLong("chunkwatch.seed", 1);
  private static final Map<Path, List<Range>> PLANTED = new LinkedHashMap<>();
  private static final List<Path> HEALTHY = new ArrayList<>();

  @TempDir static Path temp;

  @BeforeAll
  static void write() throws Exception {
    String lines =
        Stores.script(Python.CURRENT, "gap_fields.py")
            .with(temp, SEED, CASES)
            .within(Duration.ofSeconds(120L + CASES))
            .output();
    for (String line : lines.lines().toList()) {
      JsonNode target = new ObjectMapper().readTree(line);
      Path path = Path.of(target.get("path").asText());
      List<Range> region = new ArrayList<>();
      target
          .get("region")
          .forEach(r -> region.add(new Range(r.get(0).asLong(), r.get(1).asLong())));
      if (region.isEmpty()) {
        HEALTHY.add(path);
      } else {
        PLANTED.put(path, region);
      }
    }
  }

  @Test
  void findsPlantedGapsExactlyAndLeavesHealthyFieldsAlone() throws Exception {
    List<Path> missed = new ArrayList<>();
    for (Map.Entry<Path, List<Range>> planted : PLANTED.entrySet()) {
      if (gaps(Stores.verify(planted.getKey())).stream()
          .noneMatch(gap -> "v".equals(gap.array()) && planted.getValue().equals(gap.region()))) {
        missed.add(planted.getKey());
      }
    }
    List<Path> doubted = new ArrayList<>();
    for (Path healthy : HEALTHY) {
      if (Stores.verify(healthy).outcome() != Outcome.INTACT) {
        doubted.add(healthy);
      }
    }

    System.out.printf(
        "found %d of %d planted gaps; false alarms in %d of %d healthy targets%n",
        CASES - missed.size(), CASES, doubted.size(), HEALTHY.size());
    assertThat(missed).hasSizeLessThanOrEqualTo(CASES / 10);
    assertThat(doubted).hasSizeLessThanOrEqualTo(CASES / 100);
  }

  @Test
  void namesAGapByItsDatesAndLeavesTheTargetUnverified() throws Exception {
    VerifyReport report = Stores.verify(first());

    assertThat(report.outcome()).isEqualTo(Outcome.UNVERIFIED);
    long step = PLANTED.values().iterator().next().get(0).start();
    assertThat(gaps(report).get(0).detail())
        .startsWith("v, time %d-%02d".formatted(2030 + step / 12, step % 12 + 1));
  }

  @Test
  void zerosFromMidStepToTheEndAreAGapButOneRowOfAMatrixIsNot() throws Exception {
    String script =
        """
        import h5py, netCDF4, numpy as np
        values = np.random.default_rng(0).random((8, 300), "f4")
        values.ravel()[350:] = 0
        with netCDF4.Dataset("tail.nc", "w", format="NETCDF3_CLASSIC") as file:
            file.createDimension("time", None)
            file.createDimension("x", 300)
            file.createVariable("v", "f4", ("time", "x"))[:] = values
        with h5py.File("matrix.h5", "w") as file:
            file["products"] = np.outer(np.arange(-1, 31), np.arange(64))
        """;
    Python.CURRENT.command("-c", script).in(temp).output();

    assertThat(gaps(Stores.verify(temp.resolve("tail.nc"))))
        .extracting(gap -> gap.region().get(0))
        .containsExactly(new Range(2, 8));
    assertThat(gaps(Stores.verify(temp.resolve("matrix.h5")))).isEmpty();
  }

  @Test
  void anAllowedGapIsOnlyInformation() throws Exception {
    VerifyReport report = Stores.verify(first(), VerifyOptions.DEFAULT.withAllowGaps(true));

    assertThat(report.outcome()).isEqualTo(Outcome.INTACT);
    assertThat(gaps(report)).extracting(Finding::severity).containsExactly("info");
  }

  @Test
  void aCheckThatLeavesDataUnreadFindsNoGap() throws Exception {
    for (Depth depth : List.of(Depth.QUICK, Depth.DIGESTS, new Depth.Sample(2000))) {
      for (Path path : PLANTED.keySet()) {
        assertThat(gaps(Stores.verify(path, VerifyOptions.DEFAULT.withDepth(depth)))).isEmpty();
      }
    }
  }

  private static Path first() {
    return PLANTED.keySet().iterator().next();
  }

  private static List<Finding> gaps(VerifyReport report) {
    return report.findings().stream().filter(f -> f.kind().equals(FindingKind.GAP)).toList();
  }
}
