package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GuardIT {
  private static final Path WRITER = Site.example("swmr_killed.py");
  private static final int BLOCK_ROWS = 512;
  private static final int BLOCKS = 130;

  /** The writer pauses 5 ms after each block, and a busy machine only makes that longer. */
  private static final int MAX_BLOCKS_IN_AN_INTERVAL = 100 / 5;

  private static final String COUNT_RIGHT_ROWS =
      """
      import h5py, runpy, sys
      rows = h5py.File(sys.argv[1], "r", swmr=True)["events"][:]
      assert (rows == runpy.run_path(sys.argv[2])["expected_rows"](0, len(rows))).all()
      print(len(rows))
      """;

  private final Site site = Site.shared();

  @ParameterizedTest
  @CsvSource({"OLD, false", "CURRENT, true", "HDF5_2, false"})
  void aFileThatWouldHoldOnlyASuperblockLacksAtMostOneInterval(Python python, boolean gzip) {
    String job = python + "-guarded";
    Path out = site.folder(job);
    var run =
        site.submit(
            job, List.of("--guard=100ms"), python.executable(), WRITER, out, "--blocks", BLOCKS);

    assertThat((gzip ? run.with("--gzip") : run).run().status()).isEqualTo(137);

    String rows = python.command("-c", COUNT_RIGHT_ROWS, out.resolve("events.h5"), WRITER).output();
    assertThat(Integer.parseInt(rows.strip()))
        .isBetween((BLOCKS - MAX_BLOCKS_IN_AN_INTERVAL) * BLOCK_ROWS, BLOCKS * BLOCK_ROWS);
  }

  @Test
  void aCompressedFileIsLeftAloneAndTheJobIsTold() {
    String writer =
        "import h5py; h5py.File('z.h5', 'w').create_dataset('d', data=[1], compression=1)";

    site.submit("unguarded", List.of("--guard"), Python.CURRENT.executable(), "-c", writer)
        .in(site.folder("unguarded"))
        .output();

    JsonNode alert = site.awaitAlert("unguarded", "guard-skipped");
    assertThat(alert.get("severity").asText()).isEqualTo("info");
    assertThat(alert.get("evidence")).hasToString("{\"reason\":\"filtered\",\"dataset\":\"/d\"}");
    site.settle("unguarded").assertHealthy("z.h5");
  }
}
