package dev.chunkwatch.formats.salvage.netcdf3;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordCountTest {
  private static final String WRITE =
      """
      import os, sys, netCDF4, numpy as np
      file = netCDF4.Dataset("killed.nc", "w", format=sys.argv[1])
      file.title = "kept"
      file.createDimension("time", None)
      file.createDimension("x", 5001)
      file.createVariable("x", "i4", ("x",), fill_value=-7)[:] = np.arange(5001)
      a, b = (file.createVariable(name, kind, ("time", "x")) for name, kind in [("a", "i2"), ("b", "f8")])
      for record in range(9):
          a[record] = b[record] = record + 1
      a[9] = 10
      file["x"][0] = 0
      os._exit(0)
      """;
  private static final String READ =
      """
      import json, netCDF4
      f = netCDF4.Dataset("out.nc")
      f.set_auto_mask(False)
      print(f.title, f["x"][1], f["x"][-1], f["a"][:].sum() // 5001, f["b"][:9].sum() // 5001, json.loads(f.chunkwatch_salvage)["means"])
      """;

  @TempDir Path temp;

  @ParameterizedTest
  @ValueSource(strings = {"NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"})
  void wholeRecordsAreCountedAndOneThatWasOnlyFilledIsUnsure(String format) throws Exception {
    SalvageReport report =
        Salvages.salvage(write(format), temp.resolve("out.nc"), SalvageHints.NONE);

    assertThat(Salvages.brief(report))
        .containsExactly(
            "x recovered 0:5001",
            "a recovered 0:10,0:5001",
            "b recovered 0:9,0:5001",
            "b inferred 9:10,0:5001");
    assertThat(read()).isEqualTo("kept 1 5000 55 45.0 ['record-count']\n");
  }

  @Test
  void rowsOfAFixedVariableThatWereOnlyFilledAreUnsure() throws Exception {
    String write =
        """
        import netCDF4
        with netCDF4.Dataset("part.nc", "w", format="NETCDF3_CLASSIC") as file:
            file.createDimension("x", 400)
            file.createVariable("v", "f8", ("x", "x"))[:25] = 1
        """;
    Python.CURRENT.command("-c", write).in(temp).output();

    assertThat(
            Salvages.brief(
                Salvages.salvage(
                    temp.resolve("part.nc"), temp.resolve("out.nc"), SalvageHints.NONE)))
        .containsExactly("v recovered 0:25,0:400", "v inferred 25:400,0:400");
  }

  @Test
  void whatACutFileLacksReadsAsFill() throws Exception {
    Path file = write("NETCDF3_CLASSIC");
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 10_001));

    SalvageReport report = Salvages.salvage(file, temp.resolve("out.nc"), SalvageHints.NONE);

    assertThat(Salvages.brief(report)).hasSize(2).last().asString().matches("x lost 24\\d\\d:5001");
    assertThat(read()).startsWith("kept 1 -7 0 0.0");
  }

  private Path write(String format) {
    Python.CURRENT.command("-c", WRITE, format).in(temp).output();
    return temp.resolve("killed.nc");
  }

  private String read() {
    return Python.CURRENT.command("-c", READ).in(temp).output();
  }
}
