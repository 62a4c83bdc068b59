package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.cli.StartsEarly;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@StartsEarly
class KilledSwmrIT {
  private static final Path WRITER = Site.example("swmr_killed.py");

  private final Site site = Site.shared();

  @ParameterizedTest
  @CsvSource({
    "OLD, superblock-only, 21626912, false",
    "OLD, unflushed, 21626880, true",
    "OLD, flushed, 655360, false",
    "CURRENT, superblock-only, 21626912, true",
    "CURRENT, unflushed, 21626880, false",
    "CURRENT, flushed, 655360, true",
    "HDF5_2, superblock-only, 21626912, false",
    "HDF5_2, unflushed, 21626880, true",
    "HDF5_2, flushed, 655360, false"
  })
  void aKilledWriterIsToldWhatIsAtRisk(Python python, String mode, long atRisk, boolean gzip) {
    String job = python + "-" + mode;
    Command run =
        site.run(job, python.executable(), WRITER, site.folder(job), "--mode", mode, "--pause", 0);

    Command.Result result = (gzip ? run.with("--gzip") : run).run();

    assertThat(result.status()).isEqualTo(137);
    assertThat(result.out()).startsWith("wrote 168960 rows").hasLineCount(1);
    assertThat(result.err())
        .contains("CRITICAL missing-close", "CRITICAL unflushed-swmr", "was killed by SIGKILL")
        .contains(
            "unflushed_bytes " + atRisk,
            "What to do:",
            "events.h5 -o " + site.folder(job) + "/events.salvaged.h5")
        .containsPattern("Verdict: (incomplete|damaged)")
        .doesNotContain("\033");
    Settled alerts = new Settled(0, List.of(), site.alerts(job));
    assertThat(alerts.kinds()).containsExactlyInAnyOrder("missing-close", "unflushed-swmr");
    assertThat(alerts.evidence("unflushed-swmr").get("unflushed_bytes").asLong()).isEqualTo(atRisk);
    assertThat(alerts.alert("missing-close").get("path").asText())
        .isEqualTo(site.folder(job) + "/events.h5");
  }

  @ParameterizedTest
  @EnumSource
  void theHealthyTwinRaisesNothing(Python python) {
    String job = python + "-healthy";

    site.submit(job, python.executable(), WRITER, site.folder(job), "--healthy", "--pause", 0)
        .output();

    site.settle(job).assertHealthy("events.h5");
  }

  @Test
  void aRunningWriterIsWarnedAndARerunResolvesItsDeath() {
    Path out = site.folder("slow");
    Path python = Python.CURRENT.executable();
    try (var slow =
        site.submit("slow", python, WRITER, out, "--mode", "unflushed", "--pause", 0.5).start()) {
      JsonNode warning = site.awaitAlert("slow", "unflushed-swmr");
      assertThat(warning.get("severity").asText()).isEqualTo("warning");
      Command.Result early =
          site.command("status", "--job", "slow", "--wait", "--timeout", "1s").run();
      assertThat(early.status()).isEqualTo(3);
      assertThat(early.err()).contains("1 run still going");

      slow.process().destroy();
      assertThat(slow.await().status()).isEqualTo(143);

      Settled killed = site.settle("slow");
      assertThat(killed.status()).isEqualTo(1);
      assertThat(killed.alert("unflushed-swmr").get("id")).isEqualTo(warning.get("id"));
      assertThat(killed.alert("unflushed-swmr").get("severity").asText()).isEqualTo("critical");
      assertThat(killed.evidence("missing-close").get("ended").asText())
          .isEqualTo("killed by SIGTERM");
      assertThat(killed.evidence("missing-close").get("rss_bytes").asLong())
          .isGreaterThan(10 << 20);
    }

    site.submit("rerun", python, WRITER, out, "--healthy", "--pause", 0).output();

    site.settle("rerun").assertHealthy("events.h5");
    assertThat(site.alerts("slow"))
        .hasSize(2)
        .allMatch(alert -> alert.get("state").asText().equals("resolved"));
  }

  @Test
  void aNodeThatVanishesIsLostAndItsFileUnclosed() throws IOException {
    Path spool = site.root.resolve("lost-spool");
    Command job =
        site.submit(
            "lost",
            Python.CURRENT.executable(),
            WRITER,
            site.folder("lost"),
            "--mode",
            "unflushed",
            "--pause",
            0.5);
    try (var running = job.env("CHUNKWATCH_SPOOL", spool).start()) {
      site.awaitAlert("lost", "unflushed-swmr");
      ProcessHandle agent = Site.agentOf(spool);
      Command.of("kill", "-STOP", running.process().pid(), agent.pid()).output();
      agent.destroyForcibly();
    }

    assertThat(site.awaitAlert("lost", "agent-lost").get("path").isNull()).isTrue();
    Settled lost = site.settle("lost");
    assertThat(lost.kinds())
        .containsExactlyInAnyOrder("agent-lost", "missing-close", "unflushed-swmr");
    assertThat(lost.alert("missing-close").get("verdict").asText()).isEqualTo("incomplete");

    // A later agent ships what was left: the node is back, and its writer is still dead.
    site.command("status", "--job", "lost", "--wait").env("CHUNKWATCH_SPOOL", spool).run();
    site.awaitAlert("lost", "agent-lost", "resolved");
    JsonNode unclosed = site.settle("lost").alert("missing-close");
    assertThat(unclosed.get("state").asText()).isEqualTo("firing");
    assertThat(unclosed.get("id")).isEqualTo(lost.alert("missing-close").get("id"));
    assertThat(new Spool(spool).journals()).isEmpty();
  }
}
