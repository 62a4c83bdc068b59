package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JobIdentityIT {
  private static final String KILLED =
      "import h5py, os, sys; f = h5py.File(sys.argv[1], 'w'); f['x'] = [1]; os.kill(os.getpid(), 9)";
  private static final String HEALTHY =
      "import h5py, sys; f = h5py.File(sys.argv[1], 'w'); f['x'] = [1]; f.close()";

  private final Site site = Site.shared();

  @Test
  void equalNamesOnTwoClustersAreTwoJobs() throws Exception {
    Path out = site.folder("twins");
    write("twin", KILLED, out.resolve("east.h5")).env("SLURM_CLUSTER_NAME", "east").run();
    write("twin", HEALTHY, out.resolve("west.h5")).env("SLURM_CLUSTER_NAME", "west").output();

    assertThat(status("twin").env("SLURM_CLUSTER_NAME", "west").output())
        .contains("west.h5")
        .doesNotContain("east.h5");
    assertThat(status("twin", "--cluster", "east").run().status()).isOne();
    Command.Result unsure = status("twin").run();
    assertThat(unsure.status()).isEqualTo(2);
    assertThat(unsure.err()).hasLineCount(1).contains("--cluster=east", "--cluster=west");
    assertThat(site.command("alerts", "--job=twin", "--cluster=west", "--json").output()).isEmpty();
    assertThat(
            Site.lines(site.command("replay", "--job=twin", "--cluster=east", "--json").output()))
        .extracting(alert -> alert.get("job").asText() + " on " + alert.get("cluster").asText())
        .containsExactly("twin on east");

    ConsoleClient console = ConsoleClient.of(site.readyLine());
    console.await("/api/job?name=twin&cluster=east", "/data/severity", "critical");
    console.await("/api/job?name=twin&cluster=west", "/data/state", "ended");
    assertThat(console.get("/job?name=twin&cluster=west").body())
        .contains("west.h5")
        .doesNotContain("east.h5");
    assertThat(console.get("/api/job?name=twin").statusCode()).isEqualTo(400);
  }

  @Test
  void theSchedulersIdsFindANamedArrayAndATypingErrorIsNoAllClear() {
    Path out = site.folder("by-id");
    for (int task = 1; task <= 2; task++) {
      write("by-id", task == 1 ? KILLED : HEALTHY, out.resolve(task + ".h5"))
          .env("SLURM_JOB_ID", "8870" + task)
          .env("SLURM_CONF", "/dev/null")
          .env("SLURM_ARRAY_JOB_ID", "88700")
          .env("SLURM_ARRAY_TASK_ID", "" + task)
          .run();
    }
    assertThat(status("by-id").run().status()).isOne();

    Command.Result gate = status("88700_1").run();
    assertThat(gate.status()).as(gate.err()).isOne();
    assertThat(gate.err()).contains("88700_1 belongs to job by-id");
    assertThat(site.command("alerts", "--job=88701").output()).contains("missing-close");
    assertThat(site.command("replay", "--job=88700").output()).contains("missing-close");
    Command.Result unknown = site.command("alerts", "--job=88709", "--json").run();
    assertThat(unknown.status()).isZero();
    assertThat(unknown.out()).isEmpty();
    assertThat(unknown.err()).contains("no job named '88709'");
  }

  @Test
  void aSilenceNeedsAUnitAndWarnsOfAnUnknownUser() {
    Command.Result bare = site.command("silence", "--for", "4").run();
    assertThat(bare.status()).isEqualTo(2);
    assertThat(bare.err()).contains("needs a unit");

    Command.Result mistyped = site.command("silence", "--for=1ms", "--user=deamon").run();
    assertThat(mistyped.status()).isZero();
    assertThat(mistyped.err()).contains("knows no user 'deamon'");
  }

  @Test
  void anotherUsersSuccessDoesNotPassMyGate(@TempDir Path out) {
    // Once this host has had a site agent, nothing is checked for a user who could not read it.
    Command.of("chmod", "755", out).output();
    Path record = site.folder("two-users-record");
    write("namesake", KILLED, out.resolve("mine.h5")).run();
    site.command(
            "run", "--job=namesake", "--record", record, "--", Python.CURRENT.executable(), "-c")
        .with(HEALTHY, out.resolve("theirs.h5"))
        .output();
    assumeTrue(Command.of("chown", "-R", "nobody", record).run().status() == 0, "needs root");
    site.command("ingest", record).output();

    assertThat(status("namesake", "--user=nobody").output()).doesNotContain("mine.h5");
    assertThat(status("namesake").run().status()).isOne();
  }

  @Test
  void aPbsRerunIsANewAttemptAndASecondStepIsNot() {
    Path out = site.folder("pbs");
    for (String cookie : List.of("A1", "A1", "B2")) {
      write("pbs-rerun", KILLED, Path.of(out + "/" + System.nanoTime() + ".h5"))
          .env("PBS_JOBID", "41.head")
          .env("PBS_JOBCOOKIE", cookie)
          .run();
    }

    List<JsonNode> alerts = site.settle("pbs-rerun").alerts();
    assertThat(alerts)
        .extracting(it -> it.get("attempt").asInt())
        .containsExactlyInAnyOrder(1, 1, 2);
  }

  /** Without the cluster's variable, a writer says just what release 0.1.0 stored. */
  @Test
  void aJobThatWasStoredByItsNameAloneIsFoundAndIsAnEarlierAttempt() {
    Path out = site.folder("bare");
    site.asClient(Command.of(Project.file("chunkwatch")))
        .with("run", "--job=bare", "--wait=60s", "--", "env", "-u", "CHUNKWATCH_CLUSTER")
        .with(
            "CHUNKWATCH_JOB=stored",
            Python.CURRENT.executable(),
            "-c",
            KILLED,
            out.resolve("old.h5"))
        .run();

    assertThat(site.settle("stored").words()).containsOnlyKeys("old.h5");
    assertThat(site.command("replay", "--job=stored").output()).contains("missing-close");
    ConsoleClient.of(site.readyLine()).await("/api/job?name=stored", "/data/severity", "critical");

    write("stored", HEALTHY, out.resolve("new.h5")).output();
    Site.Settled both = site.settle("stored");
    assertThat(both.words()).containsOnlyKeys("old.h5", "new.h5");
    assertThat(both.status()).isOne();
  }

  private Command write(String job, String script, Path file) {
    return site.submit(job, Python.CURRENT.executable(), "-c", script, file);
  }

  private Command status(String job, Object... flags) {
    return site.command("status", "--job", job, "--wait", "--timeout", "80s").with(flags);
  }
}
