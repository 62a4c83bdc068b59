package dev.chunkwatch.formats.salvage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KnownDamageTest {
  private static final String WRITE =
      """
      import h5py, netCDF4, numpy as np, zarr
      values = np.arange(1, 41)
      with h5py.File("a.h5", "w") as file:
          file.create_dataset("g/x", data=values, chunks=(10,))
          file["y"] = values
      for name, width in ("wide.nc", 5000), ("narrow.nc", 5):
          with netCDF4.Dataset(name, "w", format="NETCDF3_CLASSIC") as file:
              file.createDimension("t", None)
              file.createDimension("x", width)
              file.createVariable("x", "i4", ("x",), fill_value=0)[:] = 7
              file.createVariable("a", "i4", ("t", "x"), fill_value=-1)[:3] = np.ones((3, width))
      store = zarr.open_group("a.zarr")
      store.create_array("x", data=values, chunks=(10,))
      store.create_array("s", data=values, chunks=(10,), shards=(20,))
      """;

  @TempDir static Path files;
  @TempDir Path temp;

  @BeforeAll
  static void write() {
    Python.CURRENT.command("-c", WRITE).in(files).output();
  }

  @Test
  void namedHdf5ChunksAreLost() throws Exception {
    SalvageReport report = salvage("a.h5", named("g/x/2", "y"));

    assertThat(Salvages.brief(report))
        .containsExactlyInAnyOrder(
            "g/x recovered 0:20", "g/x recovered 30:40", "g/x lost 20:30", "y lost 0:40");
    assertThat(report.mayHoldDamage()).isFalse();
    assertThat(read("import h5py; f = h5py.File('out'); print(*f['g/x'][19:21], f['y'][0])"))
        .isEqualTo("20 0 0");
  }

  @Test
  void namedNetcdf3VariablesAndRecordsReadAsFill() throws Exception {
    SalvageReport report = salvage("wide.nc", named("x", "a/1.0"));

    assertThat(Salvages.brief(report)).contains("x lost 0:5000", "a lost 1:2,0:5000");
    assertThat(report.mayHoldDamage()).isFalse();
    assertThat(
            read(
                "import netCDF4; f = netCDF4.Dataset('out'); print(f['x'][:].count(), *f['a'][:].count(1))"))
        .isEqualTo("0 5000 0 5000");
  }

  @Test
  void aRunOfSmallRecordsIsInferred() throws Exception {
    SalvageReport report = salvage("narrow.nc", named("a/0"));

    assertThat(Salvages.brief(report)).containsExactly("x recovered 0:5", "a inferred 0:3,0:5");
    assertThat(report.mayHoldDamage()).isTrue();
  }

  @Test
  void aNamedZarrChunkIsListedOrLeftOutAndAShardIsInferred() throws Exception {
    SalvageHints hints = SalvageHints.NONE.withDamage(named("x/c/2"));
    SalvageReport list =
        Salvager.salvage(Location.of(files.resolve("a.zarr")), null, hints, work -> {});
    assertThat(list.rewrite())
        .map(slice -> Salvages.brief(slice.region()))
        .containsExactly("20:30");
    assertThat(list.mayHoldDamage()).isFalse();

    SalvageReport copy = salvage("a.zarr", named("x/2", "s/c/1"));
    assertThat(Salvages.brief(copy)).containsExactly("s inferred 20:40", "x lost 20:30");
    assertThat(copy.mayHoldDamage()).isTrue();
    assertThat(temp.resolve("out/x/c/2")).doesNotExist();
  }

  @Test
  void damageWithoutAPlaceLeavesNothingRecovered() throws Exception {
    for (KnownDamage damage : Set.of(named("bytes 96-400"), KnownDamage.IN_OTHER_VERSION)) {
      for (String name : Set.of("a.h5", "wide.nc", "a.zarr")) {
        SalvageReport report = salvage(name, damage, name + damage.chunks().size());

        assertThat(Salvages.brief(report)).noneMatch(line -> line.contains("recovered"));
        assertThat(SalvageReportJson.of(report, null)).contains("\"may_hold_damage\":true");
      }
    }
  }

  private static KnownDamage named(String... chunks) {
    return new KnownDamage(Set.of(chunks), Optional.empty());
  }

  private SalvageReport salvage(String name, KnownDamage damage) throws Exception {
    return salvage(name, damage, "out");
  }

  private SalvageReport salvage(String name, KnownDamage damage, String out) throws Exception {
    return Salvager.salvage(
        Location.of(files.resolve(name)),
        temp.resolve(out),
        SalvageHints.NONE.withDamage(damage),
        new SalvageOptions(true, true),
        work -> {});
  }

  private String read(String script) {
    return Python.CURRENT.command("-c", script).in(temp).output().strip();
  }
}
