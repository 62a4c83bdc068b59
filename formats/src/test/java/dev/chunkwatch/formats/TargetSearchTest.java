package dev.chunkwatch.formats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which files of a folder are targets, and what is said of those that no format recognises. */
class TargetSearchTest {
  private static final String WRITE =
      """
      import h5py, netCDF4
      with h5py.File("a.h5", "w") as file:
          file["values"] = range(1, 100)
      with netCDF4.Dataset("a.nc", "w", format="NETCDF3_CLASSIC") as file:
          file.createDimension("x", 99)
          file.createVariable("values", "i4", "x")[:] = range(1, 100)
      """;

  private static String hdf5;
  private static String netcdf3;

  @TempDir Path temp;
  private final List<String> skipped = new ArrayList<>();

  @BeforeAll
  static void write(@TempDir Path folder) throws IOException {
    Python.CURRENT.command("-c", WRITE).in(folder).output();
    hdf5 = Files.readString(folder.resolve("a.h5"), ISO_8859_1);
    netcdf3 = Files.readString(folder.resolve("a.nc"), ISO_8859_1);
  }

  @Test
  void aFileIsJudgedByThoseThatAreNamedLikeIt() throws IOException {
    for (String name : List.of("ab.sig", "cd.sig", "ef.sig", "dump_1", "dump_2")) {
      put(name, hdf5);
    }
    put("emptied.sig", "");
    put("zeroed.sig", "\0".repeat(3000));
    put("dump_10", "overwritten");
    put("settings.sig", "speed = 3");
    put("DONE", "");
    put("job.err", "");

    assertThat(search())
        .containsExactly(
            "ab.sig",
            "cd.sig",
            "dump_1",
            "dump_10",
            "dump_2",
            "ef.sig",
            "emptied.sig",
            "zeroed.sig");
    assertThat(skipped).containsExactly("DONE", "job.err", "settings.sig");
  }

  @Test
  void aFileWithASizeButNoBlocksIsNotOpened() throws IOException {
    Stores.resize(put("archive.tar", ""), 1 << 20);
    Stores.resize(put("small", ""), 100);
    Stores.resize(put("sparse.dat", hdf5), 1 << 20);

    assertThat(search()).containsExactly("sparse.dat");
    assertThat(skipped).containsExactly("archive.tar offline", "small");
  }

  @Test
  void anIcechunkRepositoryIsOneTargetThatIsNotChecked() throws Exception {
    for (String part : List.of("refs", "snapshots", "manifests")) {
      Files.createDirectories(temp.resolve("repository").resolve(part));
    }

    assertThat(search()).containsExactly("repository");
    assertThat(only(temp.resolve("repository")).detail()).contains("Icechunk");
  }

  @Test
  void theCauseIsNamed() throws Exception {
    assertCause("version https://git-lfs.github.com/spec/v1\nsize 9\n", "placeholder", "Git LFS");
    assertCause("\n<!DOCTYPE html><title>Log in</title>", "placeholder", "HTML");
    assertCause(hdf5.replace("\n", "\r\n"), "text-mode", "LF to CR LF");
    assertCause(hdf5.replace("\r\n", "\n"), "text-mode", "CR LF to LF");
    assertCause(netcdf3.replace("\n", "\r\n"), "text-mode", "salvage can undo");
    assertCause("?" + hdf5.substring(1), "bad-signature", "HDF5");
    assertCause("12345678" + hdf5.substring(8), "bad-signature", "HDF5");
    assertCause("XXXX" + netcdf3.substring(4), "bad-signature", "NetCDF-3");
    assertCause("\0".repeat(3000), "zeroed", "zeros");
    assertCause("\211PNG\r\n\032\n" + "x".repeat(200), "unknown-format", "not HDF5");
  }

  private void assertCause(String content, String kind, String words) throws Exception {
    Finding finding = only(put("file", content));
    assertThat(finding.kind().word()).isEqualTo(kind);
    assertThat(finding.detail()).contains(words);
  }

  private static Finding only(Path target) throws InterruptedException {
    List<Finding> findings = Stores.verify(target).findings();
    assertThat(findings).hasSize(1);
    return findings.get(0);
  }

  private Path put(String name, String content) throws IOException {
    return Files.writeString(temp.resolve(name), content, ISO_8859_1);
  }

  private List<String> search() {
    return TargetSearch.under(
            Location.of(temp),
            (file, offline) -> skipped.add(file.name() + (offline ? " offline" : "")))
        .stream()
        .map(Location::name)
        .toList();
  }
}
