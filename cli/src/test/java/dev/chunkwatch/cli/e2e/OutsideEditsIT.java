package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.cli.StartsEarly;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What happens to a job's output outside {@code run}: edits, damage and repairs. */
@StartsEarly
class OutsideEditsIT {
  private static final String[] TARGETS = {"a.h5", "b.h5", "c.nc", "d.nc", "s.zarr"};

  private final Site site = Site.shared();

  @Test
  void editsAreChangesWhileLaterDamageIsFoundUntilItIsRepaired() {
    String job = "edited";
    watched(job, "write").output();
    site.settle(job).assertHealthy(TARGETS);

    outside(job, "annotate");
    Settled edited = site.settle(job);
    edited.assertHealthy(TARGETS);
    assertThat(edited.verdicts()).allMatch(verdict -> verdict.toString().contains("\"edited\""));

    outside(job, "rot");
    assertThat(mismatches(site.settle(job))).containsExactlyInAnyOrder("x/1.0", "c/1/0");

    outside(job, "touch", "purge", "empty");
    Settled purged = site.settle(job);
    assertThat(mismatches(purged)).contains("x/1.0", "c/0/0", "c/1/0");
    assertThat(purged.words()).containsEntry("b.h5", "damaged").containsEntry("c.nc", "intact");
    assertThat(purged.status()).isEqualTo(1);

    outside(job, "write");
    Settled repaired = site.settle(job);
    assertThat(firing(repaired)).isEmpty();
    assertThat(repaired.status()).isZero();
  }

  @Test
  void anEditBetweenTwoWritersOfOneJobAndBeforeAnyVerdictIsNoDamage() throws Exception {
    String job = "edited-early";
    Path folder = site.folder(job);
    String steps =
        "\"$@\" write && touch written && until [ -e edited ]; do sleep 0.1; done && \"$@\" extend";

    try (Command.Running run =
        site.submit(
                job,
                "sh",
                "-c",
                steps,
                "sh",
                Python.CURRENT.executable(),
                Site.writer("edits.py"),
                folder)
            .in(folder)
            .start()) {
      await().atMost(Site.TIMEOUT).until(() -> Files.exists(folder.resolve("written")));
      outside(job, "annotate");
      Files.createFile(folder.resolve("edited"));
      assertThat(run.process().waitFor()).isZero();
    }

    site.settle(job).assertHealthy(TARGETS);
  }

  @Test
  void aKillKeepsEarlierDigestsAndOnlyWritingDataMendsItsFile() {
    String job = "killed-editor";
    watched(job, "write").output();
    watched(job, "die").run();
    assertThat(site.settle(job).kinds())
        .contains("missing-close")
        .doesNotContain("content-mismatch");

    outside(job, "touch", "reopen");
    assertThat(firing(site.settle(job)))
        .contains("missing-close")
        .doesNotContain("content-mismatch");

    outside(job, "rot");
    assertThat(mismatches(site.settle(job))).containsExactlyInAnyOrder("x/1.0", "c/1/0");

    outside(job, "repair");
    assertThat(firing(site.settle(job))).doesNotContain("missing-close", "content-mismatch");
  }

  private Command watched(String job, String step) {
    return site.submit(
        job, Python.CURRENT.executable(), Site.writer("edits.py"), site.folder(job), step);
  }

  private void outside(String job, Object... steps) {
    Python.CURRENT.command(Site.writer("edits.py"), site.folder(job)).with(steps).output();
  }

  private static List<String> firing(Settled job) {
    return job.alerts().stream()
        .filter(alert -> alert.get("state").asText().equals("firing"))
        .map(alert -> alert.get("kind").asText())
        .toList();
  }

  private static List<String> mismatches(Settled job) {
    return job.alerts().stream()
        .filter(alert -> alert.get("kind").asText().equals("content-mismatch"))
        .flatMap(alert -> alert.at("/evidence/chunks").valueStream().map(JsonNode::asText))
        .toList();
  }
}
