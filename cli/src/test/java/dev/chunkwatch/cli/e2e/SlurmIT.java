package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Jobs under a real Slurm. It looks at time limits only every 30 seconds, so the four jobs that
 * reach theirs are started first, and the other tests run meanwhile.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SlurmIT {
  private static final String USER = "nobody";

  /** Appends 200 blocks at once, which is more than the chunk cache holds, and then only waits. */
  private static final String WRITER =
      """
      import os, sys, time, swmr_killed
      os.kill = lambda *_: time.sleep(600)
      sys.argv += ["--mode=unflushed", "--blocks=200", "--pause=0"]
      swmr_killed.main()
      """;

  private static final String COUNT_RIGHT_ROWS =
      """
      import sys, h5py, swmr_killed
      rows = h5py.File(sys.argv[1])["events"][:]
      right = (rows == swmr_killed.expected_rows(0, len(rows))).all(axis=1)
      assert not rows[right.sum() :].any(), "what is lost reads as the fill value"
      print(right.sum())
      """;

  private static final String COUNT_RIGHT_STEPS =
      """
      import numpy as np, xarray
      data = xarray.open_dataset("ocean.nc")
      steps = data.sizes["time"]
      assert (data.time == np.datetime64("2020-01-01T00") + np.arange(steps)).all()
      assert (data.depth == 10 * np.arange(20)).all() and (data.station == 10 * np.arange(50)).all()
      values = np.arange(steps * 1000).reshape(steps, 20, 50)
      assert (data.salinity == values).all() and (data.oxygen == values + 1).all()
      print(steps)
      """;

  private final Slurm slurm = Slurm.shared();
  private final Site site = Site.shared();
  @AutoClose private SiteNode node;
  private Path scripts;
  private Job withExec;
  private Job cutOff;
  private Job unmodified;
  private Job guarded;

  private record Job(String id, Path folder) {}

  @BeforeAll
  void startTheJobsThatRunOutOfTime() throws IOException {
    node = new SiteNode(site);
    scripts = Files.createDirectory(node.installed.root.resolve("scripts"));
    Files.copy(Site.example("swmr_killed.py"), scripts.resolve("swmr_killed.py"));
    Files.writeString(scripts.resolve("writer.py"), WRITER);
    node.watchJobsOf(slurm);
    String write = "/usr/bin/python3 -B " + scripts + "/writer.py .";
    String run = Project.file("chunkwatch") + " run -- " + write;

    withExec = submitOwn("exec", "exec " + run);
    cutOff = submitOwn("cut-off", run + "\necho done");
    unmodified = submitAsUser("unmodified", write + "\necho done", "--time=4");

    Path source = Site.writer("ocean_model.c");
    Command.of(Project.program("gcc"), source, "-o", scripts.resolve("model"), "-lnetcdf").output();
    guarded = submitOwn("model", guardedModel());
    for (Job job : List.of(withExec, cutOff, unmodified)) {
      await().atMost(Site.TIMEOUT).until(() -> output(job).contains("wrote 102400 rows"));
      JsonNode warning = site.awaitAlert(job.id(), "deadline-near");
      assertThat(warning.at("/evidence/seconds_left").asInt()).isBetween(1, 240);
    }
    await().atMost(Site.TIMEOUT).until(() -> output(guarded).contains("step 5"));
    List.of(withExec, cutOff, unmodified, guarded).forEach(job -> slurm.expire(job.id()));
  }

  @Test
  @Order(1)
  void anAgentOutlivesItsSiblingTaskAndWarningSignalsAndDrainsWhenItIsStopped() throws IOException {
    Path folder = site.folder("siblings");
    String script =
        """
        task=$SLURM_ARRAY_TASK_ID
        %1$s run --wait 60s -- true
        %1$s run --wait 60s -- sh -c "
          echo $SLURM_JOB_ID >$task.id && mv $task.id $task.started
          until [ -e $task.go ]; do sleep 0.1; done"
        [ $task = 1 ] || until [ -e end ]; do sleep 0.1; done
        """
            .formatted(Project.file("chunkwatch"));
    String array = submitOwn(folder, script, "--array=1-2");
    Spool part = partOfTask(folder, 2);
    ProcessHandle agent = Site.agentOf(part.folder());
    assertThat(Site.agentOf(partOfTask(folder, 1).folder())).isNotEqualTo(agent);

    Command.of("kill", "-USR1", agent.pid()).output();
    Command.of("kill", "-USR2", agent.pid()).output();
    Files.createFile(folder.resolve("1.go"));
    assertThat(slurm.awaitEnd(array + "_1")).containsExactly("COMPLETED");
    assertThat(Agent.of(part)).contains(agent);

    Command down = site.command("down").env("CHUNKWATCH_DATA", folder.resolve("no-stack"));
    try (var stopping = down.env(ownSpool(folder)).start()) {
      await().atMost(Site.TIMEOUT).until(() -> isSayingFarewell(agent));
      assertThat(part.journals()).isNotEmpty();
      Files.createFile(folder.resolve("2.go"));
      assertThat(stopping.await().err()).contains("Stopped");
    }
    assertThat(part.folder()).as("shipped and removed").doesNotExist();
    Files.createFile(folder.resolve("end"));
  }

  @Test
  @Order(2)
  void aSiteWatchesTheTasksOfAnUnmodifiedScriptOnEveryNode() {
    String task =
        "import h5py, os; h5py.File(os.environ[\"SLURM_PROCID\"] + \".h5\", \"w\").close()";
    Job job = submitAsUser("steps", "srun /usr/bin/python3 -c '" + task + "'", "--nodes=2");

    assertThat(slurm.awaitEnd(job.id())).containsExactly("COMPLETED");
    assertThat(output(job)).isEmpty();
    site.settle(job.id()).assertHealthy("0.h5", "1.h5");
  }

  @Test
  void aSwmrJobKilledAtItsWallTimeIsReportedByItsOwnAgentAndSalvaged() {
    assertThat(killedBySlurm(withExec).evidence("missing-close").get("ended").asText())
        .isEqualTo("killed by SIGTERM");

    Path salvaged = withExec.folder().resolve("salvaged.h5");
    site.command("salvage", withExec.folder().resolve("events.h5"), "-o", salvaged).run();
    String rows =
        Python.CURRENT.command("-B", "-c", COUNT_RIGHT_ROWS, salvaged).in(scripts).output();
    // All but the 16 chunks that were still in the writer's cache.
    assertThat(rows.strip()).isEqualTo(Integer.toString((200 - 16) * 512));
  }

  @Test
  void theSitesAgentReportsTheWallTimeOfAnUnmodifiedScript() {
    Settled job = killedBySlurm(unmodified);

    assertThat(job.alert("missing-close").get("user").asText()).isEqualTo(USER);
    assertThat(job.evidence("missing-close").get("ended").asText()).startsWith("killed by SIG");
  }

  @Test
  void anAgentThatIsKilledWithItsBatchShellIsLostAndALaterOneShipsWhatItLeft() throws IOException {
    assumeTrue(Slurm.tracksByControlGroup(), "this Slurm does not find a detached agent");
    assertThat(slurm.awaitEnd(cutOff.id())).containsExactly("TIMEOUT");
    site.awaitAlert(cutOff.id(), "missing-close");
    site.awaitAlert(cutOff.id(), "agent-lost");

    Spool spool = spoolOf(cutOff.folder());
    try (var later = site.command("agent").env(ownSpool(cutOff.folder())).start()) {
      site.awaitAlert(cutOff.id(), "agent-lost", "resolved");
      for (Spool part : spool.parts()) {
        await(later.err()).atMost(Site.TIMEOUT).until(() -> part.journals().isEmpty());
      }
    }
    site.awaitAlert(cutOff.id(), "missing-close");
  }

  @Test
  void aGuardedModelKeepsEveryFinishedStepAtItsWallTimeAndASecondJobAppends() {
    assertThat(slurm.awaitEnd(guarded.id())).containsExactly("TIMEOUT");
    int finished = (int) output(guarded).lines().filter(line -> line.startsWith("step ")).count();
    int kept = rightSteps();
    // It may die between a step's last write and its line.
    assertThat(kept).isBetween(finished, finished + 1);
    Settled killed = site.settle(guarded.id());
    assertThat(killed.kinds()).isSubsetOf("deadline-near", "missing-close");
    assertThat(killed.alert("missing-close").get("summary").asText()).contains("was restored");
    assertThat(killed.words()).containsEntry("ocean.nc", "incomplete");

    String second = submitOwn(guarded.folder(), guardedModel() + " 3", "--time=4");

    assertThat(slurm.awaitEnd(second)).containsExactly("COMPLETED");
    assertThat(rightSteps()).isEqualTo(kept + 3);
    site.settle(second).assertHealthy("ocean.nc");
    site.awaitAlert(guarded.id(), "missing-close", "resolved");
  }

  private String guardedModel() {
    return "exec %s run --guard --wait 60s -- %s/model"
        .formatted(Project.file("chunkwatch"), scripts);
  }

  private int rightSteps() {
    Command count = Python.CURRENT.command("-c", COUNT_RIGHT_STEPS).in(guarded.folder());
    return Integer.parseInt(count.output().strip());
  }

  private Settled killedBySlurm(Job job) {
    assertThat(slurm.awaitEnd(job.id())).containsExactly("TIMEOUT");
    site.awaitAlert(job.id(), "missing-close");
    Settled settled = site.settle(job.id());
    assertThat(settled.kinds())
        .containsExactlyInAnyOrder("deadline-near", "missing-close", "unflushed-swmr");
    return settled;
  }

  private Job submitOwn(String name, String script) {
    Path folder = site.folder(name);
    return new Job(submitOwn(folder, script, "--time=4"), folder);
  }

  /** As root, with a spool of the job's own and this site's stack as its cluster. */
  private String submitOwn(Path folder, String script, String flag) {
    Command sbatch = slurm.sbatch(script, flag, "--nodelist=node1", "--output=out").in(folder);
    return slurm.submit(
        site.asClient(sbatch).env(ownSpool(folder)).env("CHUNKWATCH_SHARED", folder));
  }

  /** With no variable of ours but the one that makes a local folder count as shared. */
  private Job submitAsUser(String name, String script, String flag) {
    Path folder = node.installed.folderOf(USER, name);
    Command sbatch = slurm.sbatch(script, flag, "--uid=" + USER, "--output=out", "-D", folder);
    return new Job(slurm.submit(sbatch.env("CHUNKWATCH_SHARED", folder)), folder);
  }

  private static String output(Job job) {
    return Command.of("cat", job.folder().resolve("out")).run().out();
  }

  private static Spool spoolOf(Path folder) {
    return new Spool(Path.of(folder + "-spool"));
  }

  private static Map<String, Path> ownSpool(Path folder) {
    return Map.of("CHUNKWATCH_SPOOL", spoolOf(folder).folder());
  }

  /** Whether an agent has been told to stop, and has not yet. */
  private static boolean isSayingFarewell(ProcessHandle agent) {
    return Command.of("sh", "-c", "grep -q farewell /proc/$0/task/*/comm", agent.pid())
            .run()
            .status()
        == 0;
  }

  private static Spool partOfTask(Path folder, int task) throws IOException {
    Path started = folder.resolve(task + ".started");
    await().atMost(Site.TIMEOUT).until(() -> Files.exists(started));
    return spoolOf(folder).partFor(Map.of("SLURM_JOB_ID", Files.readString(started).strip()));
  }
}
