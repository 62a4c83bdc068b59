package dev.chunkwatch.formats.salvage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.TargetSearch;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Dchunkwatch.cases} and {@code -Dchunkwatch.seed} choose the damage. */
class RandomDamageTest {
  private static final String WRITE =
      """
      import sys, netCDF4
      sys.path.insert(0, sys.argv[1])
      import fixtures
      for libver in ["earliest", "latest"]:
          for content in [fixtures.layouts, fixtures.types, fixtures.groups]:
              fixtures.write(f"{content.__name__}-{libver}.h5", content, libver)
      fixtures.netcdf("enhanced.nc")
      """;

  @TempDir Path temp;

  @Test
  void whateverIsCutOrZeroedTheResultIsSoundOrThereIsAReason() throws Exception {
    Path generators = Project.file("formats/src/test/resources/hdf5");
    Python.CURRENT.command("-B", "-c", WRITE, generators).in(temp).output();
    List<Path> files = TargetSearch.under(temp);
    List<SalvageReport> reports = new ArrayList<>();
    int first = Integer.getInteger("chunkwatch.seed", 0);
    for (int seed = first; seed < first + Integer.getInteger("chunkwatch.cases", 56); seed++) {
      Random random = new Random(seed * 0x9e3779b97f4a7c15L);
      byte[] bytes = Files.readAllBytes(files.get(seed % files.size()));
      int at = random.nextInt(bytes.length);
      if (random.nextBoolean()) {
        bytes = Arrays.copyOf(bytes, at);
      } else {
        Arrays.fill(bytes, at & ~511, Math.min(bytes.length, (at | 511) + 1), (byte) 0);
      }
      Path damaged = Files.write(temp.resolve("seed-" + seed), bytes);
      reports.add(Salvages.salvage(damaged, temp.resolve(seed + ".out"), SalvageHints.NONE));
    }

    assertThat(reports)
        .filteredOn(report -> report.nothingBecause() == null)
        .hasSizeGreaterThan(reports.size() / 2);
  }
}
