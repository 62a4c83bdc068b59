package dev.chunkwatch.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.MemoryLocation;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The checkers and salvage read through the storage interface alone. */
class MemoryStorageTest {
  private static final Verifier VERIFIER = new Verifier(ResourceLimits.ofThisMachine());

  private final Map<String, byte[]> files = new HashMap<>();
  @TempDir Path temp;

  @Test
  void aZarrStoreGetsTheVerdictThatItGetsOnDisk() throws Exception {
    Path store = Stores.copy("dataset-v2", temp);
    assertSameVerdictInMemory(store, Format.ZARR2, Outcome.INTACT);

    Stores.resize(store.resolve("time/0"), 3);
    assertSameVerdictInMemory(store, Format.ZARR2, Outcome.DAMAGED);
  }

  @Test
  void aNetcdf3FileGetsTheVerdictThatItGetsOnDisk() throws Exception {
    Path file = Stores.copy("wide.nc", temp);
    assertSameVerdictInMemory(file, Format.NETCDF3, Outcome.INTACT);

    Stores.resize(file, Files.size(file) / 2);
    assertSameVerdictInMemory(file, Format.NETCDF3, Outcome.DAMAGED);
  }

  @Test
  void anHdf5FileGetsTheVerdictThatItGetsOnDisk() throws Exception {
    Path file = linkedHdf5Files();
    assertSameVerdictInMemory(file, Format.HDF5, Outcome.INTACT);

    Files.delete(temp.resolve("other.h5"));
    assertSameVerdictInMemory(file, Format.HDF5, Outcome.INCOMPLETE);

    Stores.resize(file, Files.size(file) - 100);
    assertSameVerdictInMemory(file, Format.HDF5, Outcome.DAMAGED);
  }

  @Test
  void aFileInMemoryIsSalvagedToDisk() throws Exception {
    Path file = Stores.copy("wide.nc", temp);
    Stores.resize(file, Files.size(file) - 100);
    Path out = temp.resolve("out.nc");

    Salvager.salvage(copyToMemory(file), out, SalvageHints.NONE, work -> {});

    assertThat(Stores.verify(out))
        .extracting(VerifyReport::format, VerifyReport::outcome)
        .containsExactly(Format.NETCDF3, Outcome.INTACT);
  }

  @Test
  void aMissingKeyIsUnverified() throws Exception {
    VerifyReport report =
        VERIFIER.verify(new MemoryLocation(files, "gone.h5"), VerifyOptions.DEFAULT);

    assertThat(Stores.findings(report)).containsExactly("not-found");
  }

  private Path linkedHdf5Files() {
    String script =
        """
        import sys, h5py, numpy
        with h5py.File(sys.argv[1] + "/other.h5", "w") as file:
            file["b"] = [1, 2, 3]
        with h5py.File(sys.argv[1] + "/main.h5", "w") as file:
            file["link"] = h5py.ExternalLink("other.h5", "/b")
            file.create_dataset("a", data=numpy.arange(4000), chunks=(500,), compression="gzip")
        """;
    Python.CURRENT.command("-c", script, temp).output();
    return temp.resolve("main.h5");
  }

  private void assertSameVerdictInMemory(Path target, Format format, Outcome outcome)
      throws Exception {
    VerifyReport inMemory = VERIFIER.verify(copyToMemory(target), VerifyOptions.DEFAULT);

    assertThat(inMemory.path()).isEqualTo("memory://" + target.getFileName());
    assertThat(inMemory.format()).isEqualTo(format);
    assertThat(inMemory.outcome()).isEqualTo(outcome);
    assertThat(inMemory.bytesChecked()).isPositive();
    assertThat(inMemory)
        .usingRecursiveComparison()
        .ignoringFields("path")
        .isEqualTo(Stores.verify(target));
  }

  /** Copies the target and the files beside it. */
  private Location copyToMemory(Path target) throws IOException {
    files.clear();
    try (Stream<Path> all = Files.walk(temp)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        files.put(temp.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
    return new MemoryLocation(files, target.getFileName().toString());
  }
}
