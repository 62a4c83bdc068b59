package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.streams.ScriptedWorld.Actor;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobIdentityTest {
  private final ScriptedWorld world = new ScriptedWorld();
  private int runs;

  @Test
  void equalNamesOfTwoUsersOrClustersAreTwoJobs() {
    List<Actor> all =
        List.of(start("ada", "east", "7"), start("bob", "east", "7"), start("ada", "west", "7"));
    all.forEach(run -> run.does(FILE, ScriptedWorld.createFile(), ScriptedWorld.killed(9)));
    all.get(0).tellsJob(new RunEnd(137));
    all.get(1).tellsJob(new RunEnd(0));

    assertThat(all).extracting(run -> stateOf(run).getFailedRuns()).containsExactly(1, 0, 0);
    assertThat(all).extracting(run -> stateOf(run).getActiveRuns()).containsExactly(0, 0, 1);
    assertThat(world.alerts()).hasSize(3).allMatch(alert -> alert.getJob().equals("mc"));
    assertThat(world.alerts()).extracting(Alert::getIncident).doesNotHaveDuplicates();
  }

  @Test
  void aRerunEndsTheRunThatDiedWithItsAgent() {
    Actor killed = start("ada", "-", "7/first");
    world.pass(1);
    Actor rerun = start("ada", "-", "7/second");
    killed.tellsJob(new RunEnd(null));
    rerun.tellsJob(new RunEnd(0));

    assertThat(stateOf(rerun))
        .extracting("activeRuns", "endedRuns", "failedRuns")
        .containsExactly(0, 1, 0);
  }

  @Test
  void aStepBesideAnotherEndsNothing() {
    Actor first = start("ada", "-", "7/first");
    world.pass(1);
    Actor second = start("ada", "-", "7/first");
    first.tellsJob(new RunEnd(1));
    second.tellsJob(new RunEnd(0));

    assertThat(stateOf(second)).extracting("endedRuns", "failedRuns").containsExactly(2, 1);
  }

  private Actor start(String user, String cluster, String submission) {
    Actor run =
        world.process(
            "mc",
            "node1",
            writer ->
                writer
                    .setUser(user)
                    .setCluster(cluster)
                    .setSchedulerJob("7")
                    .setSubmission(submission)
                    .setRun("r" + ++runs));
    run.tellsJob(new WriterStart(), new RunStart(null, List.of(), null));
    return run;
  }

  private JobState stateOf(Actor run) {
    return (JobState) world.jobRecords.get(JobId.text(run.writer));
  }
}
