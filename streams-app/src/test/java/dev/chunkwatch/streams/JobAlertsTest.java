package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.STORE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.chunks;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.exited;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.OpenCount;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.PathCount;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.SpaceSample;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobAlertsTest {
  private static final long GIB = 1L << 30;

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");

  @ParameterizedTest
  @CsvSource({"600, 1", "400, 0"})
  void opensAreSummedOverNodesWhoseClocksDisagree(long perSecond, int alerts) {
    open(perSecond, 4, writer, world.process("mc", "node2"));

    assertThat(world.alerts()).hasSize(alerts);
    world.pass(12);
    assertThat(world.alerts()).allMatch(alert -> alert.getState() == AlertState.RESOLVED);
  }

  @Test
  void opensAreSummedOverAUsersJobs() {
    open(600, 4, writer, world.process("other", "node2"));

    assertThat(world.evidence("open-storm").get("jobs")).hasToString("[\"mc\",\"other\"]");
    assertThat(world.evidence("open-storm").get("busiest_paths")).hasToString("[\"/scratch/a\"]");
  }

  @Test
  void aShortBurstIsNoStormAndNeitherIsABacklog() {
    open(50_000, 1, writer);
    world.pass(30);
    List<Batch> backlog = new ArrayList<>();
    for (int i = 0; i < 30; i++) {
      world.pass(1);
      backlog.add(
          writer.batch(Key.job("mc"), new OpenCount("/scratch", 800L, 1_000_000_000L, List.of())));
    }
    for (Batch batch : backlog) {
      batch.setSentAt(writer.nanos());
      world.append(Key.job("mc"), batch);
    }

    assertThat(world.states()).isEmpty();
  }

  @Test
  void aLargeDiskThatIsMerelyBusyRaisesNothing() {
    for (long free = 900 * GIB; free > 460 * GIB; free -= 10 * GIB) {
      space(free);
    }

    assertThat(world.states()).isEmpty();
  }

  @Test
  void aDiskThatKeepsFillingIsForecastOnce() {
    for (long free = 100; free > 20; free--) {
      space(free * GIB);
      assertThat(world.published).hasSize(free > 66 ? 0 : 1);
    }

    assertThat(world.evidence("space-low").get("seconds_left").asInt()).isEqualTo(66);
  }

  @Test
  void samplesThatComeAgainAfterTheJobForecastNothing() {
    writer.tellsJob(new RunStart(null, List.of(), null));
    List<Event> samples = new ArrayList<>();
    for (long free = 100; free > 0; free -= 20) {
      world.pass(1);
      samples.add(
          new Event(
              -1L,
              writer.nanos(),
              new SpaceSample("/s", "xfs", true, free, 900L, null, null, null)));
    }
    Batch batch = new Batch(writer.writer, -1L, samples, writer.nanos(), null);
    world.append(Key.job("mc"), batch);
    writer.tellsJob(new RunEnd(0));

    world.append(Key.job("mc"), batch);

    assertThat(world.states()).containsExactly("space-low warning resolved");
  }

  @Test
  void aStormDuringAnOutageOfTheMonitorIsFound() {
    for (int second = 0; second < 4; second++) {
      world.outage(Duration.ofSeconds(1));
      writer.tellsJob(new OpenCount("/scratch", 5000L, 1_000_000_000L, List.of()));
    }

    assertThat(world.states()).containsExactly("open-storm warning firing");
  }

  @Test
  void aDismissedWorkerLeavesASparseStoreInOrderUnlessItsRunFails() {
    world.verdict = v -> v.setAbsent(chunks("x[4:8]"));
    writer.tellsJob(new RunStart(null, List.of(), null), new Touch(STORE.toString(), true));
    writer.does(STORE, update(Family.ZARR), killed(15));
    world.pass(60);
    assertThat(world.states()).isEmpty();

    writer.tellsJob(new RunEnd(143));

    assertThat(world.evidence("incomplete-output").get("missing")).hasToString("[\"x[4:8]\"]");
  }

  @Test
  void onlyItsOwnRetryMendsAFailedTask() {
    world.verdict = v -> v.setAbsent(chunks("x[4:8]"));
    task("3", "first").does(STORE, update(Family.ZARR), exited(1));
    task("4", "second").does(STORE, update(Family.ZARR), exited(0));
    world.pass(60);
    assertThat(world.states()).containsExactly("incomplete-output critical firing");

    task("3", "third").does(STORE, update(Family.ZARR), exited(0));
    world.pass(60);

    assertThat(world.states()).containsExactly("incomplete-output critical resolved");
  }

  @Test
  void filesOfAnEarlierAttemptMeetAnExpectation() {
    writer.tellsJob(
        new WriterStart(),
        new RunStart(null, List.of(new Expectation("/scratch/*.h5", 3L)), null),
        new RunEnd(0));
    assertThat(world.jobStates).extracting(JobState::getSettled).containsOnlyNulls();

    world.append(Key.job("mc"), new Census("/scratch/*.h5", 3L, List.of()));

    assertThat(world.states()).isEmpty();
    assertThat(world.jobStates).anyMatch(state -> state.getSettled() != null);
  }

  @Test
  void aLaterStepMayDeleteWhatAnEarlierOneWasExpectedToLeave() {
    filesOfAnEarlierAttemptMeetAnExpectation();

    world
        .process("mc", "node1", w -> w.setRun("merge"))
        .tellsJob(new RunStart(null, List.of(), null), new RunEnd(0));

    assertThat(world.work(CensusRequest.class)).hasSize(1);
  }

  @Test
  void aFullDiskUnderALogIsOverWhenALaterRunSucceeds() {
    ScriptedWorld.Actor sibling = task(null, "sibling");
    sibling.tellsJob(new RunStart(null, List.of(), null));
    task(null, "first")
        .tellsJob(new WriteFailure("write", "ENOSPC", "/log", "/", "xfs", false, 0L));
    sibling.tellsJob(new RunEnd(0));
    assertThat(world.states()).containsExactly("write-failed critical firing");

    task(null, "second").tellsJob(new RunStart(null, List.of(), null), new RunEnd(0));

    assertThat(world.states()).containsExactly("write-failed critical resolved");
  }

  @Test
  void duplicatesStopCountingWhenTheyAreDeleted() {
    world.verdict = v -> v.setFingerprint("same");
    writer.tellsJob(new WriterStart());
    for (String name : List.of("/a", "/b", "/c")) {
      assertThat(world.states()).isEmpty();
      writer.does(Key.target(null, name), createFile(), bytes(0, 100), new Close(true));
      world.pass(30);
    }
    assertThat(world.states()).containsExactly("duplicate-output warning firing");

    writer.does(Key.target(null, "/b"), new Remove());

    assertThat(world.states()).containsExactly("duplicate-output warning resolved");
  }

  @ParameterizedTest
  @ValueSource(strings = {"EDQUOT", "EIO", "ESTALE"})
  void aFailedWriteIsToldOnceAndOutlastsItsOwnClose(String errno) {
    var failure = new WriteFailure("fsync", errno, FILE.path(), "/scratch", "lustre", true, GIB);

    writer.does(FILE, createFile(), failure, failure, new Close(true));
    world.pass(60);

    assertThat(world.states()).containsExactly("write-failed critical firing");
    assertThat(world.alert("write-failed").getSummary())
        .contains("fsync", errno, "/scratch (lustre, shared)");
  }

  @Test
  void aRerunThatDiesBeforeItHasWrittenAnythingHasDestroyedTheOldOutput() {
    writer.does(FILE, createFile(), bytes(0, 1 << 20), new Close(true));
    world.verdict = v -> v.setOutcome(Outcome.INCOMPLETE).setArrays(0);

    world
        .process("rerun", "node1")
        .does(FILE, new Truncate(), createFile(), bytes(0, 96), killed(9));

    assertThat(world.states())
        .containsExactly("missing-close critical firing", "overwritten critical firing");
    assertThat(world.evidence("overwritten").get("previous_job").asText()).isEqualTo("mc");
  }

  private ScriptedWorld.Actor task(String index, String run) {
    return world.process("array", "node1", w -> w.setTask(index).setRun(run));
  }

  private void space(long free) {
    world.pass(1);
    writer.tellsJob(new SpaceSample("/scratch", "lustre", true, free, 900 * GIB, null, null, null));
  }

  private void open(long perSecond, int seconds, ScriptedWorld.Actor... processes) {
    for (int i = 0; i < seconds; i++) {
      world.pass(1);
      for (ScriptedWorld.Actor process : processes) {
        var count =
            new OpenCount(
                "/scratch", perSecond, 1_000_000_000L, List.of(new PathCount("/scratch/a", 9L)));
        process.tellsJob(count);
        process.does(Key.mount("user", "/scratch"), count);
      }
    }
  }
}
