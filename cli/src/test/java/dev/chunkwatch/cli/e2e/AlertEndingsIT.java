package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What users do about a killed writer's files, outside {@code run}. */
class AlertEndingsIT {
  private static final String WRITER =
      """
      import os, sys, h5py, numpy
      files = [h5py.File(name + ".h5", "w") for name in sys.argv[1:]]
      for file in files:
          file.create_dataset("x", data=numpy.arange(50_000.0), chunks=(5_000,))
      os.kill(os.getpid(), 9)
      """;

  private final Site site = Site.shared();

  @Test
  void salvageRmMvAndResolve() {
    String job = "endings";
    Path folder = site.folder(job);
    kill(job, "salvaged", "copied", "deleted", "moved", "touched");
    assertThat(site.settle(job).alerts())
        .hasSize(5)
        .allSatisfy(
            alert -> {
              assertThat(alert.get("bytes_at_risk").asLong()).isGreaterThanOrEqualTo(400_000);
              assertThat(folder.toString()).startsWith(alert.get("mount").asText());
            });

    site.command("salvage", "salvaged.h5", "-o", "copy.h5").in(folder).output();
    Command.of(
            "sh",
            "-c",
            "touch touched.h5; cp copy.h5 copied.h5; mv copy.h5 salvaged.h5;"
                + " rm deleted.h5; mv moved.h5 aside.h5")
        .in(folder)
        .output();

    await()
        .atMost(Site.TIMEOUT)
        .untilAsserted(
            () ->
                assertThat(resolutions(job))
                    .isEqualTo(
                        Map.of(
                            "salvaged.h5",
                            "The target was replaced by a sound one.",
                            "deleted.h5",
                            "The target was deleted, or moved to where it was not found.",
                            "copied.h5",
                            "The target was written again, and is intact.",
                            "aside.h5",
                            "firing",
                            "touched.h5",
                            "firing")));

    String incident = site.alerts(job).get(0).get("incident").asText();
    String one =
        site.alerts(job).stream()
            .filter(alert -> alert.get("resolution").isNull())
            .findFirst()
            .orElseThrow()
            .get("id")
            .asText();
    site.command("acknowledge", one, "--by", "ada", "--note", "mine").output();
    assertThat(site.command("acknowledge", incident, "--by", "bob").output())
        .contains("by ada", ": mine", "by bob");
    assertThat(site.command("resolve", incident, "--by", "bob", "--note", "given up").output())
        .contains("Closed by bob: given up");
    assertThat(site.command("resolve", incident).run().err()).contains("has resolved already");
    assertThat(gate(job).status()).isOne();
    assertThat(resolutions(job)).doesNotContainValue("firing");
  }

  @Test
  void aJobWhoseBadFileIsDeletedFailsUntilItIsRunAgain() {
    String job = "deleted-loss";
    kill(job, "lost");
    site.settle(job);
    Command.of("rm", site.folder(job).resolve("lost.h5")).output();

    Command.Result deleted = gate(job);
    assertThat(deleted.status()).isOne();
    assertThat(deleted.out() + deleted.err()).contains("the target is gone");

    site.submit(
            job,
            Python.CURRENT.executable(),
            "-c",
            "import h5py; h5py.File('new.h5', 'w')['x'] = [1]")
        .in(site.folder(job))
        .output();
    assertThat(site.settle(job).status()).isZero();
  }

  private void kill(String job, Object... names) {
    site.submit(job, Python.CURRENT.executable(), "-c", WRITER)
        .with(names)
        .in(site.folder(job))
        .run();
  }

  private Command.Result gate(String job) {
    return site.command("status", "--job", job, "--wait", "--allow-failed").run();
  }

  private Map<String, String> resolutions(String job) {
    return site.alerts(job).stream()
        .collect(
            Collectors.toMap(
                alert -> Path.of(alert.get("path").asText()).getFileName().toString(),
                alert -> alert.get("resolution").asText("firing")));
  }
}
