package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GuardIT {
  private static final Path WRITER = Site.example("swmr_killed.py");
  private static final Path ROWS = Site.writer("guarded.py");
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
  void aKilledWritersFileIsRestoredButPassesNoGateUntilALaterWriterClosesIt() {
    Path out = site.folder("restored");

    assertThat(guarded("restored", out, "kill").run().err()).contains("restored " + out);

    assertThat(rightRows(out.resolve("rows.h5"))).isEqualTo(10);
    Site.Settled killed = site.settle("restored");
    assertThat(killed.kinds()).containsExactly("missing-close");
    assertThat(killed.alert("missing-close").get("advice").asText()).contains("opens as it is");
    assertThat(killed.words()).containsEntry("rows.h5", "incomplete");
    assertThat(killed.verdicts().toString()).contains("\"restored\"").doesNotContain("edited");
    assertThat(gateOnData("restored")).isEqualTo(1);
    assertThat(site.command("replay", "--job", "restored").output())
        .contains("restored rows.h5 to its last commit");

    guarded("resumed", out, "close").output();

    Site.Settled resumed = site.settle("resumed");
    resumed.assertHealthy("rows.h5");
    assertThat(resumed.verdicts().toString()).doesNotContain("edited");
    assertThat(rightRows(out.resolve("rows.h5"))).isEqualTo(20);
    assertThat(gateOnData("restored")).isZero();
  }

  @Test
  void whenRunDiesTooTheAlertsCommandWorksAndTheNextOpenRestores() {
    Path out = site.folder("orphan");
    guarded("orphan", out, "kill-run").run();

    String advice = site.awaitAlert("orphan", "missing-close").get("advice").asText();

    assertThat(advice).contains("wrong values without an error");
    String[] command = advice.split("`", -1)[1].split(" ", -1);
    site.command((Object[]) Arrays.copyOfRange(command, 1, command.length)).run();
    assertThat(rightRows(out.resolve("rows.salvaged.h5"))).isGreaterThanOrEqualTo(10);

    guarded("heir", out, "close").output();

    site.settle("heir").assertHealthy("rows.h5");
    assertThat(rightRows(out.resolve("rows.h5"))).isEqualTo(20);
    assertThat(site.alerts("orphan"))
        .singleElement()
        .satisfies(alert -> assertThat(alert.get("summary").asText()).contains("was restored"))
        .satisfies(alert -> assertThat(alert.get("state").asText()).isEqualTo("resolved"));
  }

  @Test
  void aRecordingCarriesTheRestore() {
    Path out = site.folder("recorded-restore");
    Path recording = site.folder("recorded-restore-events");
    site.command("run", "--job", "recorded-restore", "--guard", "--record", recording, "--")
        .with(Python.CURRENT.executable(), ROWS, "kill")
        .in(out)
        .run();

    site.command("ingest", recording).output();

    Site.Settled job = site.settle("recorded-restore");
    assertThat(job.kinds()).containsExactly("missing-close");
    assertThat(job.evidence("missing-close").get("displaced_bytes").asLong()).isPositive();
  }

  /** A name that leaves no room for the log's stops root too, unlike a read-only folder. */
  @Test
  void withoutItsLogTheJobGoesOnAndIsWarned() {
    String name = "n".repeat(250) + ".h5";
    String writer = "import h5py, sys; h5py.File(sys.argv[1], 'w').create_dataset('d', data=[1])";

    site.submit("no-log", List.of("--guard"), Python.CURRENT.executable(), "-c", writer, name)
        .in(site.folder("no-log"))
        .output();

    Site.Settled job = site.settle("no-log");
    assertThat(job.kinds()).containsExactly("guard-skipped");
    assertThat(job.evidence("guard-skipped").get("reason").asText()).isEqualTo("no-log");
    assertThat(job.status()).isZero();
  }

  private Command guarded(String job, Path folder, String ending) {
    return site.submit(job, List.of("--guard"), Python.CURRENT.executable(), ROWS, ending)
        .in(folder);
  }

  private int gateOnData(String job) {
    return site.command("status", "--job", job, "--wait", "--allow-failed").run().status();
  }

  private static int rightRows(Path file) {
    return Integer.parseInt(Python.CURRENT.command(ROWS, "count", file).output().strip());
  }
}
