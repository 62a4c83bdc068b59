package dev.chunkwatch.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.RankSeen;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Unwatched;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Ranks and programs that ran without capture. */
class UnwatchedWorkTest {
  private static final String LAUNCH = "srun 7.0";
  private static final String FIRING = "capture-gap warning firing";
  private static final String RESOLVED = "capture-gap warning resolved";
  private static final Unwatched STATIC = new Unwatched("solver is linked statically", "Relink.");

  private final ScriptedWorld world = new ScriptedWorld("digests.retention=5m");

  private ScriptedWorld.Actor branch(String run, String submission, String host) {
    return world.process("job", host, writer -> writer.setRun(run).setSubmission(submission));
  }

  private ScriptedWorld.Actor start(String run, String submission) {
    ScriptedWorld.Actor actor = branch(run, submission, "node1");
    actor.tellsJob(RunStart.newBuilder().build());
    return actor;
  }

  private static RankSeen rank(int rank, int ranks) {
    return new RankSeen(LAUNCH, rank, ranks, rank >= 0);
  }

  private Object published() {
    return world.jobRecords.get(Topics.jobLaunchKey("job", LAUNCH));
  }

  @Test
  void ranksAreCountedOnceOverAllHostsAndForgottenWithTheJob() {
    ScriptedWorld.Actor run = start("a", "7");
    ScriptedWorld.Actor far = branch("a", "7", "node2");
    run.tellsJob(rank(-1, 200));
    IntStream.range(0, 110).forEach(number -> run.tellsJob(rank(number, 200)));
    IntStream.range(100, 200).forEach(number -> far.tellsJob(rank(number, 200)));
    run.tellsJob(new RunEnd(0));
    world.pass(70);

    assertThat(published()).isEqualTo(new JobLaunch("a", 200, 200));
    assertThat(world.alerts()).isEmpty();
    world.pass(400);
    assertThat(published()).isNull();
  }

  @Test
  void missingRanksAreAGapOnceTheRunEndsAndUntilTheyTurnUp() {
    ScriptedWorld.Actor run = start("a", "7");
    run.tellsJob(rank(-1, 3), rank(0, 3));
    world.pass(70);
    assertThat(world.alerts()).isEmpty();

    run.tellsJob(new RunEnd(0));
    assertThat(world.states()).containsExactly(FIRING);
    assertThat(world.evidence("capture-gap").get("cause").asText())
        .isEqualTo("watched 1 of 3 ranks");
    assertThat(world.evidence("capture-gap").get("count").asInt()).isEqualTo(2);

    branch("a", "7", "node2").tellsJob(rank(1, 3), rank(2, 3));
    assertThat(world.states()).containsExactly(RESOLVED);
  }

  @Test
  void ranksThatAreRunsAreAwaitedUntilTheJobHasBeenIdleForAWhile() {
    start("a", "7").tellsJob(rank(0, 3), new RunEnd(0));
    world.pass(50);
    ScriptedWorld.Actor second = start("b", "7");
    second.tellsJob(rank(1, 3));
    world.pass(70);
    second.tellsJob(new RunEnd(0));
    world.append(Key.job("job"), new Settle("summary", "job", "b", false, false));
    world.pass(50);
    assertThat(world.alerts()).isEmpty();

    world.pass(11);
    assertThat(world.states()).containsExactly(FIRING);
  }

  @Test
  void aUserWhoAsksForTheFinalWordNeedNotWaitForThat() {
    start("a", "7").tellsJob(rank(0, 2), new RunEnd(0));

    world.append(Key.job("job"), new Settle("status", "job", null, true, false));

    assertThat(world.states()).containsExactly(FIRING);
  }

  @Test
  void oneCauseIsOneAlertHoweverManyRanksItTakes() {
    ScriptedWorld.Actor run = start("a", "7");
    run.tellsJob(rank(-1, 4), rank(0, 4), STATIC, new RankSeen(LAUNCH, 0, 4, false));
    branch("a", "", "node2").tellsJob(STATIC, new RankSeen(LAUNCH, 1, 4, false), rank(1, 4));
    run.tellsJob(new RunEnd(0));

    assertThat(world.states()).containsExactly(FIRING);
    assertThat(world.evidence("capture-gap").get("cause").asText()).isEqualTo(STATIC.getCause());
    assertThat(published()).isEqualTo(new JobLaunch("a", 4, 0));
  }

  @Test
  void onlyANewSubmissionThatSucceedsInFullViewResolvesAnEscape() {
    start("a", "7").tellsJob(STATIC, new RunEnd(0));
    start("next step", "7").tellsJob(new RunEnd(0));
    start("failure", "8").tellsJob(new RunEnd(1));
    start("again", "9").tellsJob(STATIC, new RunEnd(0));
    assertThat(world.states()).containsExactly(FIRING, FIRING);

    start("mended", "10").tellsJob(new RunEnd(0));
    assertThat(world.states()).containsExactly(RESOLVED, RESOLVED);
  }
}
