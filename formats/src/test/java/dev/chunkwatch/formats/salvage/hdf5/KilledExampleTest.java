package dev.chunkwatch.formats.salvage.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KilledExampleTest {
  /** Counts the chunks on disk by searching for their bytes, and compares the result with them. */
  private static final String CHECK =
      """
      import functools, glob, sys, zlib, h5py
      sys.path.insert(0, sys.argv[1])
      from swmr_killed import expected_rows
      deflate = functools.cache(lambda chunk: zlib.compress(chunk, 4))
      for folder in glob.glob("killed-*"):
          raw, at, count = open(folder + "/events.h5", "rb").read(), 0, 0
          while True:
              chunk = expected_rows(512 * count, 512 * count + 512).tobytes()
              at = raw.find(deflate(chunk) if "gzip" in folder else chunk, at)
              if at < 0:
                  break
              count += 1
          assert count > 100, folder
          for result in glob.glob(folder + "/by-*.h5"):
              with h5py.File(result) as file:
                  assert file["events"][:].tobytes() == expected_rows(0, 512 * count).tobytes(), result
                  assert "flags" in result or list(file["regions"]) == list(range(1, 9)), result
              print(result)
      """;

  @TempDir Path temp;

  @ParameterizedTest
  @EnumSource(Python.class)
  void everyChunkThatReachedTheDiskComesBackInItsPlace(Python python) throws Exception {
    for (String filter : List.of("plain", "gzip")) {
      Path sibling = write(python, "healthy-" + filter, "--healthy", "--blocks=3");
      for (String mode : List.of("flushed", "unflushed", "superblock-only")) {
        Path file = write(python, "killed-" + mode + "-" + filter, "--mode", mode);
        SalvageReport report =
            Salvages.salvage(file, file.resolveSibling("by-like.h5"), Salvages.like(sibling));

        SalvageReport.Array events = report.datasets().get(1);
        assertThat(events.lost().chunks() + report.unplacedBytes()).isZero();
        assertThat(events.recovered().chunks()).isEqualTo(mode.equals("flushed") ? 320 : 0);
      }
      Path bare = temp.resolve("killed-superblock-only-" + filter + "/events.h5");
      ExpectedLayouts flags =
          ExpectedLayouts.of(
              "events",
              "f8",
              List.of(512L, 16L),
              List.of(16L),
              filter.equals("gzip") ? List.of(filter) : List.of());
      Salvages.salvage(
          bare,
          bare.resolveSibling("by-flags.h5"),
          new SalvageHints(Optional.empty(), flags, Optional.of("events")));
      assertThat(
              Salvages.salvage(bare, temp.resolve("none.h5"), SalvageHints.NONE).nothingBecause())
          .contains("--like");
    }

    assertThat(python.command("-B", "-c", CHECK, Project.file("examples")).in(temp).output())
        .hasLineCount(8);
  }

  private Path write(Python python, String name, String... options) {
    Command command =
        python
            .command(Project.file("examples/swmr_killed.py"), temp.resolve(name), "--pause=0")
            .with((Object[]) options);
    assertThat((name.endsWith("gzip") ? command.with("--gzip") : command).run().out())
        .startsWith("wrote");
    return temp.resolve(name).resolve("events.h5");
  }
}
