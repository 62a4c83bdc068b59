package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.cli.StartsEarly;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The gate passes only on evidence. */
@StartsEarly
class GateIT {
  private final Site site = Site.shared();

  @Test
  void aRunThatIsKilledBetweenFilesFailsUntilItIsRunAgain() {
    Path file = site.folder("gate-between").resolve("step.h5");
    submit("gate-between", "good", file, "die", "");

    Command.Result failed = status("gate-between");
    assertThat(failed.status()).isEqualTo(1);
    assertThat(failed.out()).contains("intact", "command failed (status 137)");
    assertThat(status("gate-between", "--allow-failed").status()).isZero();

    submit("gate-between", "good", file);
    assertThat(status("gate-between").status()).isZero();
  }

  @Test
  void onlyGapsThatAJobLeftInItsOwnArraysHoldItsGate() {
    Path folder = site.folder("gate-gaps");
    Path script = Site.writer("gaps.py");
    site.submit("gate-meant", python(), script, folder)
        .with("zeros.zarr", "nan.zarr", "declared.zarr", "zeros.h5", "nan.nc", "declared.nc")
        .run();
    Command.Result region =
        gate("gate-region", List.of(), python(), script, folder, "declared.zarr");
    Command.Result skipped =
        gate(
            "gate-gaps",
            List.of(),
            python(),
            script,
            folder,
            "skipped.zarr",
            "skipped.h5",
            "skipped.nc");

    Command.Result meant = status("gate-meant");
    assertThat(meant.status()).as(meant.out()).isZero();
    assertThat(region.status()).as(region.err()).isZero();
    assertThat(skipped.status()).as(skipped.err()).isEqualTo(3);
    assertThat(skipped.err()).contains("3 targets not intact", "tas, time", "--allow-gaps");
    assertThat(status("gate-gaps", "--allow-gaps").status()).isZero();
  }

  @Test
  void aJobWithNoTargetPassesOnlyIfThatIsAllowed() {
    Command.Result gated = gate("gate-empty", List.of(), "true");

    assertThat(gated.status()).isEqualTo(3);
    assertThat(gated.err()).contains("no target was seen", "--allow-empty");
    assertThat(status("gate-empty").status()).isEqualTo(3);
    assertThat(status("gate-empty", "--allow-empty").status()).isZero();
    assertThat(gate("gate-empty", List.of("--allow-empty"), "true").status()).isZero();
  }

  @Test
  void aRunsGateJudgesThatRunAlone() throws IOException {
    Path out = site.folder("gate-run");
    Path cut = out.resolve("cut.h5");
    writer("good", cut).output();
    Command.of("truncate", "--size=-100", cut).output();

    Command.Result copy = gate("gate-run", List.of(), "cp", cut, out.resolve("copy.h5"));
    assertThat(copy.status()).isEqualTo(1);
    assertThat(copy.err()).contains("1 target not intact", "copy.h5").doesNotContain("no alerts");

    // The stack answers, so the gate needs no Java of its own.
    Command.Result good =
        site.command("run", "--gate", "--job", "gate-run", "--")
            .with(python(), script(), "good", out.resolve("good.h5"))
            .env("CHUNKWATCH_JAVA_OPTS", "-Xbogus")
            .run();
    assertThat(good.status()).as(good.err()).isZero();
    assertThat(good.err()).isEqualTo("chunkwatch: job gate-run: no alerts\n");
    assertThat(gate("gate-run", List.of(), "sh", "-c", "exit 7").status()).isEqualTo(7);
  }

  @Test
  void aRerunThatCannotBeWatchedDoesNotPassOnTheRunBefore() {
    Path file = site.folder("gate-unwatched").resolve("trial.h5");
    submit("gate-unwatched", "good", file);

    Command.Result rerun =
        site.command("run", "--gate", "--job", "gate-unwatched", "--deadline", "1h", "--", "true")
            .env("SLURM_JOB_ID", 77)
            .env("SLURM_JOB_NUM_NODES", 2)
            .run();
    assertThat(rerun.status()).isEqualTo(3);
    Command.Result unsure = status("gate-unwatched");
    assertThat(unsure.status()).isEqualTo(3);
    assertThat(unsure.out()).contains("was not watched", "several hosts");

    submit("gate-unwatched", "good", file);
    assertThat(status("gate-unwatched").status()).isZero();
  }

  @Test
  void aFileThatAnotherJobHasReplacedOrDeletedIsNotTheJobsAnyMore() {
    Path out = site.folder("gate-first");
    Path replaced = out.resolve("replaced.h5");
    Path extended = out.resolve("extended.h5");
    Path deleted = out.resolve("deleted.h5");
    submit("gate-first", "good", replaced, "good", extended, "good", deleted);
    submit("gate-second", "good", replaced, "add", extended);
    site.submit("gate-tidy", "rm", deleted).output();

    Site.Settled first = site.settle("gate-first");

    assertThat(first.status()).isEqualTo(3);
    assertThat(first.words().values()).containsExactly("unverified", "intact", "unverified");
    assertThat(first.verdicts().toString())
        .contains("Job gate-second has since replaced it", "Job gate-tidy has since deleted it");
    site.settle("gate-second").assertHealthy("replaced.h5", "extended.h5");
  }

  @Test
  void aRunWhoseSpoolIsDeletedSaysSo() throws IOException {
    Path file = site.folder("gate-spool").resolve("a.h5");
    Path spool = Files.createTempDirectory(site.root, "spool");

    Command.Result run =
        site.run("gate-spool", "sh", "-c", "\"$@\" && rm -rf \"$CHUNKWATCH_SPOOL\"; true", "sh")
            .with(python(), script(), "good", file)
            .env("CHUNKWATCH_SPOOL", spool)
            .run();

    assertThat(run.status()).isZero();
    assertThat(run.err()).contains("capture-gap", "spool was deleted").doesNotContain("no alerts");
    assertThat(status("gate-spool").status()).isEqualTo(3);
    Command.of("rm", "-rf", spool).output();
  }

  @Test
  void aRunWhoseDataFolderIsDeletedDoesNotPass() throws IOException {
    try (Site own = new Site()) {
      Path out = own.folder("gate-data");
      String job = "\"$@\"; until [ -e go ]; do sleep 0.1; done";
      try (Command.Running run =
          own.command("run", "--gate", "--job", "gate-data", "--timeout", "80s", "--")
              .with("sh", "-c", job, "sh", python(), script(), "good", "a.h5")
              .in(out)
              .start()) {
        Polls.until(
            () ->
                assertThat(own.command("status", "--job", "gate-data").run().out())
                    .contains("a.h5"));
        Files.move(own.data(), own.root.resolve("deleted"));
        Command.of("rm", "-rf", own.root.resolve("deleted")).run();
        Files.createFile(out.resolve("go"));

        Command.Result result = run.await();
        assertThat(result.status()).isEqualTo(3);
        assertThat(result.err()).contains("the log lacks a part").doesNotContain("no alerts");
      }
    }
  }

  private void submit(String job, Object... actions) {
    site.submit(job, python(), script()).with(actions).run();
  }

  private Command.Result gate(String job, List<String> flags, Object... command) {
    return site.command("run", "--gate", "--job", job)
        .with(flags.toArray())
        .with("--")
        .with(command)
        .run();
  }

  private Command.Result status(String job, Object... flags) {
    return site.command("status", "--job", job, "--wait", "--timeout", "80s").with(flags).run();
  }

  private static Command writer(Object... actions) {
    return Command.of(python(), script()).with(actions);
  }

  static Path python() {
    return Python.CURRENT.executable();
  }

  static Path script() {
    return Site.writer("outputs.py");
  }
}
