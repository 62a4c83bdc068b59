package dev.chunkwatch.formats.salvage.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.TargetSearch;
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
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class OwnMetadataTest {
  private static final String WRITE =
      """
      import sys, h5py, numpy as np
      with h5py.File("file.h5", "w", libver=sys.argv[1]) as file:
          file.attrs["title"] = "kept"
          a = file.create_dataset("a", data=np.arange(1, 41), chunks=(10,), compression="gzip", fillvalue=-1)
          b = file.create_dataset("group/b", data=np.arange(3))
          file["group/again"] = a
          file["group/soft"] = h5py.SoftLink("/a")
          file["group/far"] = h5py.ExternalLink("other.h5", "/")
          file.flush()
          file.create_dataset("last", data=np.arange(1, 4001).reshape(4, 1000), fillvalue=-2)
          print(a.id.get_chunk_info(2).byte_offset + 8, h5py.h5o.get_info(b.id).addr, file["last"].id.get_offset())
      h5py.File("other.h5", "w").close()
      """;

  @TempDir Path temp;

  @ParameterizedTest
  @EnumSource(Python.class)
  void aSoundFileOfAnyKindKeepsAllThatItHolds(Python python) throws Exception {
    Path originals = Files.createDirectory(temp.resolve("originals"));
    Path results = Files.createDirectory(temp.resolve("results"));
    Salvages.script(python, "hdf5/fixtures.py", originals).output();
    for (Path file : TargetSearch.under(originals)) {
      SalvageReport report =
          Salvages.salvage(file, results.resolve(file.getFileName()), SalvageHints.NONE);
      assertThat(report.notes()).as("%s", file).isEmpty();
      assertThat(report.datasets()).allMatch(array -> array.inferred().chunks() == 0);
    }

    assertThat(Salvages.script(python, "salvage/compare.py", originals, results).output())
        .isEmpty();
  }

  @Test
  void aLostTextFillValueBecomesEmpty() throws Exception {
    python(
        """
        import h5py
        with h5py.File("file.h5", "w") as file:
            file.create_dataset("text", (2,), h5py.string_dtype(), fillvalue="unknown")
            file["numbers"] = [1, 2]
        stored = open("file.h5", "rb").read()
        open("file.h5", "wb").write(stored.replace(b"GCOL", bytes(4)))
        """);

    SalvageReport report =
        Salvages.salvage(temp.resolve("file.h5"), temp.resolve("out.h5"), SalvageHints.NONE);

    assertThat(report.notes()).singleElement().asString().contains("fill value of text is lost");
    assertThat(python("import h5py; print(h5py.File('out.h5')['text'][:].tolist())"))
        .isEqualTo("[b'', b'']");
  }

  @ParameterizedTest
  @ValueSource(strings = {"earliest", "latest"})
  void whatIsDamagedReadsAsFillAndTheRestIsKept(String format) throws Exception {
    int[] at =
        Arrays.stream(python(WRITE, format).split(" ")).mapToInt(Integer::parseInt).toArray();
    Path file = temp.resolve("file.h5");
    byte[] bytes = Arrays.copyOf(Files.readAllBytes(file), at[2] + 20_000);
    bytes[at[0]] ^= 0x10;
    Arrays.fill(bytes, at[1], at[1] + 16, (byte) 0);
    Files.write(file, bytes);

    SalvageReport report = Salvages.salvage(file, temp.resolve("out.h5"), SalvageHints.NONE);

    assertThat(Salvages.brief(report))
        .containsExactly(
            "a recovered 0:20",
            "a recovered 30:40",
            "a lost 20:30",
            "last recovered 0:2,0:1000",
            "last lost 2:4,0:1000");
    assertThat(report.notes()).hasSize(2).first().asString().startsWith("/group/b is lost");
    assertThat(report.notes()).last().asString().endsWith("they may be data");
    assertThat(
            python(
                """
        import h5py
        f = h5py.File("out.h5")
        print(f.attrs["title"], list(f["group"]), f["group/soft"][19:21], f["last"][1:3, -1], f["group/far"].name)
        """))
        .isEqualTo("kept ['again', 'far', 'soft'] [20 -1] [2000   -2] /");
  }

  @ParameterizedTest
  @ValueSource(strings = {"earliest", "latest"})
  void aLostSuperblockLosesNothingElse(String format) throws Exception {
    python(WRITE, format);
    Path file = temp.resolve("file.h5");
    byte[] bytes = Files.readAllBytes(file);
    Arrays.fill(bytes, 0, 48, (byte) 0);
    Files.write(file, bytes);

    assertThat(Salvages.brief(Salvages.salvage(file, temp.resolve("out.h5"), SalvageHints.NONE)))
        .containsExactlyInAnyOrder(
            "a recovered 0:40", "group/b recovered 0:3", "last recovered 0:4,0:1000");
  }

  @Test
  void netcdfOpensAFileThatHasLostADimension() throws Exception {
    python(
        """
        import h5py, netCDF4
        with netCDF4.Dataset("file.nc", "w") as file:
            file.createDimension("x", 3)
            file.createDimension("y", 2)
            file.createVariable("u", "i4", ("x",))[:] = 1
            file.createVariable("v", "i4", ("x", "y"))[:] = 7
        with h5py.File("file.nc") as file:
            address = h5py.h5o.get_info(file["y"].id).addr
        with open("file.nc", "r+b") as raw:
            raw.seek(address)
            raw.write(bytes(16))
        """);

    Salvages.salvage(temp.resolve("file.nc"), temp.resolve("out.nc"), SalvageHints.NONE);

    assertThat(
            python(
                "import netCDF4; f = netCDF4.Dataset('out.nc'); print(f['u'].dimensions, f['v'][:].sum())"))
        .isEqualTo("('x',) 42");
  }

  @Test
  void aLongReportAndALargeAttributeBothSurviveASecondSalvage() throws Exception {
    python(
        """
        import h5py, numpy as np
        with h5py.File("file.h5", "w", libver="latest") as file:
            file.create_dataset("holes", (9000,), "i1", chunks=(1,))[::2] = 1
        with h5py.File("large.h5", "w", libver="latest") as file:
            file.attrs["large"] = np.arange(20000)
        """);

    Salvages.salvage(temp.resolve("file.h5"), temp.resolve("once.h5"), SalvageHints.NONE);
    Salvages.salvage(temp.resolve("once.h5"), temp.resolve("twice.h5"), SalvageHints.NONE);
    Salvages.salvage(temp.resolve("large.h5"), temp.resolve("out.h5"), SalvageHints.NONE);

    assertThat(
            python(
                """
        import h5py, json
        print([len(json.loads(r)["datasets"][0]["lost"]["regions"]) for r in h5py.File("twice.h5").attrs.values()])
        f = h5py.File("out.h5")
        print(len(f.attrs["large"]), list(f["chunkwatch_salvage"].attrs))
        """))
        .isEqualTo("[4500, 4500]\n20000 ['chunkwatch_salvage']");
  }

  private String python(String program, Object... arguments) {
    return Python.CURRENT.command("-c", program).with(arguments).in(temp).output().strip();
  }
}
