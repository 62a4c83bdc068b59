package dev.chunkwatch.formats.salvage.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Python;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CarvingTest {
  /** Appends rows that can start with zeros, which look like the gaps between chunks. */
  private static final String WRITE =
      """
      import os, sys, h5py, numpy as np
      def write(name, count):
          file = h5py.File(name, "w", libver=sys.argv[1], rdcc_nbytes=20000)
          fixed = sys.argv[2] == "fixed"
          data = file.create_dataset("data", (4000, 601), "i8", chunks=(1, 601), maxshape=(4000 if fixed else None, 601))
          if not fixed:
              data.resize(0, axis=0)
          for row in range(count):
              if not fixed:
                  data.resize(row + 1, axis=0)
              data[row, int(sys.argv[3]):] = row + 1
          return file, data
      write("sibling.h5", 1)[0].close()
      kept = write("killed.h5", 3900)
      os._exit(0)
      """;

  @TempDir Path temp;

  @Test
  void aWriteThatWasCutShortCostsOnlyItsOwnChunk() throws Exception {
    Python.CURRENT.command("-c", WRITE, "latest", "growing", 0).in(temp).output();
    Path killed = temp.resolve("killed.h5");
    try (FileChannel file = FileChannel.open(killed, StandardOpenOption.WRITE)) {
      file.truncate(file.size() / 4096 * 4096);
    }

    SalvageReport report =
        Salvages.salvage(killed, temp.resolve("out.h5"), Salvages.like(temp.resolve("sibling.h5")));

    assertThat(Salvages.brief(report)).containsExactly("data inferred 0:3895,0:601");
    assertThat(report.unplacedChunks()).isOne();
    String check = "import h5py; print((h5py.File('out.h5')['data'][:].T == range(1, 3896)).all())";
    assertThat(Python.CURRENT.command("-c", check).in(temp).output()).isEqualTo("True\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"earliest growing", "latest growing", "latest fixed"})
  void plainChunksAreToldFromTheBlocksOfAGrowingIndex(String kind) throws Exception {
    Python.CURRENT
        .command("-c", WRITE)
        .with((Object[]) kind.split(" "))
        .with(300)
        .in(temp)
        .output();
    Path killed = temp.resolve("killed.h5");
    SalvageHints hints = Salvages.like(temp.resolve("sibling.h5"));

    SalvageReport report = Salvages.salvage(killed, temp.resolve("out.h5"), hints);

    assertThat(Salvages.brief(report)).startsWith("data inferred 0:3896,0:601");
    String check =
        "import h5py; d = h5py.File('out.h5')['data'][:3896]; print((d.sum(1) == range(301, 301 * 3897, 301)).all())";
    assertThat(Python.CURRENT.command("-c", check).in(temp).output()).isEqualTo("True\n");

    Files.write(killed, new byte[] {1, 2, 3}, StandardOpenOption.APPEND);
    SalvageReport misfit = Salvages.salvage(killed, temp.resolve("misfit.h5"), hints);
    assertThat(misfit.nothingBecause()).isNotNull();
    assertThat(misfit.notes()).anyMatch(note -> note.contains("do not divide into chunks"));
  }
}
