package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.TaskRange;
import dev.chunkwatch.avro.TaskState;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArraysTest {
  private static final Key JOB = Key.job("mc");
  private static final String GLOB = "/scratch/*.h5";
  private static final List<Expectation> THREE_FILES = List.of(new Expectation(GLOB, 3L));
  private static final TaskRange THREE_TASKS = new TaskRange(3, 0, 2, 1);

  private final ScriptedWorld world = new ScriptedWorld();
  private int runs;

  @Test
  void aThrottledArrayIsCountedOnlyAfterItsLastTask() {
    for (int task = 0; task < 3; task++) {
      world.pass(100);
      world.append(JOB, new Settle("asked", "mc", null, true, false));
      assertThat(world.work(CensusRequest.class)).isEmpty();

      task("7", task, THREE_TASKS).tellsJob(new RunEnd(0));
      task("7", task, THREE_TASKS).tellsJob(new RunEnd(0));

      assertThat(state().getTasksToCome()).isEqualTo(2 - task);
    }
    world.pass(31);

    assertThat(world.work(CensusRequest.class)).hasSize(1);
  }

  @Test
  void anArrayWhoseTasksWereCancelledEndsWhenItIsSaidTo() {
    task("7", 0, THREE_TASKS).tellsJob(new RunEnd(0));

    world.append(JOB, new Settle("asked", "mc", null, false, true));
    world.append(JOB, new Census(GLOB, 1L, List.of()));

    assertThat(state().getTasksToCome()).isZero();
    assertThat(world.evidence("incomplete-output").get("missing").asInt()).isEqualTo(2);

    task("7", 1, THREE_TASKS);

    assertThat(state().getTasksToCome()).as("once that has proved wrong").isEqualTo(1);
  }

  @Test
  void anArrayOfUnknownSizeIsCountedOnlyWhenAUserAsks() {
    task("7.pbs", 0, null).tellsJob(new RunEnd(0));
    world.pass(100);
    assertThat(world.work(CensusRequest.class)).isEmpty();

    world.append(JOB, new Settle("asked", "mc", null, true, false));

    assertThat(world.work(CensusRequest.class)).hasSize(1);
  }

  @Test
  void resubmittedTasksReplaceThoseThatFailedOrNeverRan() {
    task("7", 0, THREE_TASKS).tellsJob(new RunEnd(0));
    task("7", 1, THREE_TASKS).tellsJob(new RunEnd(1));
    assertThat(tasks().get(1).getState()).isEqualTo(TaskState.FAILED);
    assertThat(state().getFailedRuns()).isEqualTo(1);

    TaskRange again = new TaskRange(2, 1, 2, 1);
    task("8", 1, again).tellsJob(new RunEnd(0));
    task("8", 2, again).tellsJob(new RunEnd(0));

    assertThat(tasks()).extracting(JobTask::getAttempt).containsExactly(1, 2, 1);
    assertThat(tasks()).allMatch(task -> task.getState() == TaskState.SUCCEEDED);
    assertThat(state())
        .extracting(JobState::getTasksToCome, JobState::getEndedRuns, JobState::getFailedRuns)
        .containsExactly(0, 3, 0);
  }

  @Test
  void aTaskIsLostWithItsNodeUntilItsRunEnds() {
    ScriptedWorld.Actor run = task("7", 0, THREE_TASKS);
    world.silence("node1");
    world.pass(40);
    assertThat(tasks().get(0).getState()).isEqualTo(TaskState.LOST);

    run.tellsJob(new RunEnd(0));

    assertThat(tasks().get(0).getState()).isEqualTo(TaskState.SUCCEEDED);
  }

  @ParameterizedTest
  @CsvSource({"7, 1, 1", "7, 2, 2", "8, 1, 2"})
  void aRequeueOrAReusedNameIsANewAttemptAndANextStepIsNot(
      String submission, int schedulerAttempt, int attempt) {
    world.verdict = v -> v.setOutcome(Outcome.INCOMPLETE);
    die(run("7", 1, List.of()), FILE);

    die(run(submission, schedulerAttempt, List.of()), Key.target(null, "/scratch/other.h5"));

    assertThat(world.alerts()).extracting(Alert::getAttempt).containsExactly(1, attempt);
    assertThat(world.alerts().stream().map(Alert::getIncident).distinct()).hasSize(attempt);
    assertThat(state().getFailedRuns()).isEqualTo(attempt == 1 ? 2 : 1);
  }

  @Test
  void runsOfOneNameAtOneTimeAreOneAttempt() {
    run("7", 1, List.of());

    die(run("8", 1, List.of()), FILE);

    assertThat(world.alert("missing-close").getAttempt()).isEqualTo(1);
  }

  @Test
  void theAlertsOfALostNodeCarryTheAttempt() {
    run("7", 1, List.of()).tellsJob(new RunEnd(0));
    ScriptedWorld.Actor second = run("8", 1, List.of());
    second.tellsJob(new Touch(FILE.toString(), true));
    second.does(FILE, createFile());

    world.silence("node1");
    world.pass(40);

    assertThat(world.alert("agent-lost").getAttempt()).isEqualTo(2);
    assertThat(world.alert("missing-close").getAttempt()).isEqualTo(2);
  }

  @Test
  void aNewAttemptIsHeldOnlyToItsOwnExpectations() {
    run("7", 1, THREE_FILES).tellsJob(new Touch(FILE.toString(), true), new RunEnd(0));
    world.append(JOB, new Census(GLOB, 1L, List.of()));
    assertThat(world.states()).containsExactly("incomplete-output critical firing");

    run("8", 1, List.of(new Expectation("/scratch/e*", 2L)));

    assertThat(world.states()).containsExactly("incomplete-output critical resolved");
    assertThat(state().getProgress()).containsExactly(new Progress("/scratch/e*", 2L, 1L));
  }

  /** The job hears of the file last, so the alert fires before its attempt is known there. */
  private static void die(ScriptedWorld.Actor run, Key file) {
    run.does(file, createFile(), bytes(0, 100), killed(9));
    run.tellsJob(new Touch(file.toString(), true), new RunEnd(137));
  }

  private ScriptedWorld.Actor run(String submission, int attempt, List<Expectation> expectations) {
    return start(submission, attempt, null, new RunStart(null, expectations, null));
  }

  private ScriptedWorld.Actor task(String submission, int index, TaskRange tasks) {
    return start(submission, 1, Integer.toString(index), new RunStart(null, THREE_FILES, tasks));
  }

  private ScriptedWorld.Actor start(String submission, int attempt, String task, RunStart start) {
    ScriptedWorld.Actor run =
        world.process(
            "mc",
            "node1",
            w ->
                w.setRun("r" + ++runs).setSubmission(submission).setAttempt(attempt).setTask(task));
    run.tellsJob(new WriterStart(), start);
    return run;
  }

  private List<JobTask> tasks() {
    return new TreeMap<>(world.jobRecords)
        .values().stream().filter(JobTask.class::isInstance).map(JobTask.class::cast).toList();
  }

  private JobState state() {
    return world.jobStates.get(world.jobStates.size() - 1);
  }
}
