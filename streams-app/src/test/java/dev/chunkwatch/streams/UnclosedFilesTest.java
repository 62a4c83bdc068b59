package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.exited;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.CallLeave;
import dev.chunkwatch.avro.CallSample;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnclosedFilesTest {
  private final ScriptedWorld world = new ScriptedWorld("unflushed-swmr.after=10s");
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");

  @Test
  void aKilledSwmrWriterRaisesOneIncidentThatGainsItsVerdict() {
    world.verdict = v -> v.setOutcome(Outcome.INCOMPLETE).setExplanation("Never closed.");

    writer.does(
        FILE,
        createFile(),
        new SwmrStart(),
        new DataWrite(100L),
        new Flush(0L),
        new DataWrite(30L),
        killed(9));

    assertThat(world.states())
        .containsExactly("missing-close critical firing", "unflushed-swmr critical firing");
    assertThat(world.evidence("unflushed-swmr").get("unflushed_bytes").asLong()).isEqualTo(30);
    assertThat(world.evidence("missing-close").get("ended").asText())
        .isEqualTo("killed by SIGKILL");
    assertThat(world.alerts()).extracting(Alert::getVerdict).containsOnly(Outcome.INCOMPLETE);
    assertThat(world.alert("missing-close").getIncident())
        .isEqualTo(world.alert("unflushed-swmr").getIncident());
    assertThat(world.work(RevalidationRequest.class))
        .singleElement()
        .matches(r -> r.getWholeBelow() == null);
  }

  @Test
  void aWriterThatFlushedAllHasNothingAtRisk() {
    writer.does(FILE, createFile(), new SwmrStart(), new DataWrite(100L), new Flush(0L));
    world.pass(60);
    writer.does(FILE, killed(9));

    assertThat(world.states()).containsExactly("missing-close critical firing");
  }

  @Test
  void oldUnflushedDataIsWarnedOfUntilTheNextFlush() {
    writer.does(FILE, createFile(), new SwmrStart(), new DataWrite(100L));
    // A flush that came just in time may still be held.
    world.pass(10);
    assertThat(world.states()).isEmpty();

    world.pass(1);
    assertThat(world.states()).containsExactly("unflushed-swmr warning firing");

    writer.does(FILE, new Flush(0L));
    assertThat(world.states()).containsExactly("unflushed-swmr warning resolved");
    assertThat(world.evidence("unflushed-swmr").get("unflushed_bytes").asLong()).isEqualTo(100);
  }

  @Test
  void datasetsFlushedInTurnAreNeverOldButAForgottenOneIs() {
    writer.does(FILE, createFile(), new SwmrStart());
    for (int i = 0; i < 30; i++) {
      writer.does(FILE, new DataWrite(100L), new Flush(100L));
      world.pass(1);
    }
    assertThat(world.states()).isEmpty();

    for (long left = 200; left < 1500; left += 100) {
      writer.does(FILE, new DataWrite(200L), new Flush(left));
      world.pass(1);
    }
    assertThat(world.states()).containsExactly("unflushed-swmr warning firing");
  }

  @Test
  void aShorterSettingAppliesToTimersThatAreAlreadySet() {
    writer.does(FILE, createFile(), new SwmrStart(), new DataWrite(100L));
    world.pass(2);

    world.set("unflushed-swmr.after=2s");

    assertThat(world.states()).containsExactly("unflushed-swmr warning firing");
  }

  @Test
  void ranksThatDieTogetherAreOneAttemptAndARetryIsAnother() {
    for (int attempt = 0; attempt < 2; attempt++) {
      var ranks =
          IntStream.range(0, 3)
              .mapToObj(rank -> world.process("mc", "node1", w -> w.setRank(rank)))
              .toList();
      ranks.forEach(rank -> rank.does(FILE, new Open(Family.HDF5, Access.CREATE, true, null)));
      ranks.forEach(rank -> rank.does(FILE, killed(9)));
    }

    assertThat(world.evidence("missing-close").get("writers").asInt()).isEqualTo(3);
    assertThat(world.evidence("missing-close").get("attempts").asInt()).isEqualTo(2);
  }

  @Test
  void anIntactVerdictResolvesOnlyOnceALaterWriterHasFinished() {
    writer.does(FILE, createFile(), bytes(0, 100), killed(9));
    assertThat(world.states()).containsExactly("missing-close critical firing");

    world.process("rerun", "node1").does(FILE, createFile(), bytes(0, 100), new Close(true));
    world.pass(30);

    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @Test
  void aFileDeletedBeforeItsWriterDiesIsNoLoss() {
    writer.does(FILE, createFile(), bytes(0, 100));
    world.process("mc", "node1").does(FILE, new Remove());
    writer.does(FILE, killed(9));
    world.pass(60);

    assertThat(world.states()).isEmpty();
    assertThat(world.work).isEmpty();
  }

  @Test
  void aPlainMpiFileIsNoTarget() {
    writer.does(
        FILE, new Open(Family.UNKNOWN, Access.CREATE, true, null), bytes(0, 100), killed(9));
    world.pass(60);

    assertThat(world.states()).isEmpty();
    assertThat(world.files).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"INTACT, 0", "INCOMPLETE, 1"})
  void afterDroppedEventsOnlyTheVerdictTellsOfAMissingClose(Outcome outcome, int alerts) {
    world.verdict = v -> v.setOutcome(outcome);

    writer.does(
        FILE,
        createFile(),
        new SwmrStart(),
        new DataWrite(5L),
        bytes(0, 9),
        new Drop(3L, "full"),
        exited(0));

    assertThat(world.alerts())
        .hasSize(alerts)
        .allMatch(alert -> alert.getKind().equals("missing-close"));
    assertThat(world.work(DigestPage.class)).isEmpty();
  }

  @Test
  void aSilentNodeIsLostAndItsAlertsResolveWhenItHasCaughtUp() {
    writer.does(FILE, createFile(), bytes(0, 100));
    world.silence("node1");
    world.pass(29);
    assertThat(world.states()).isEmpty();

    world.pass(1);
    world.beat("node1", false);
    assertThat(world.states())
        .containsExactly("agent-lost critical firing", "missing-close critical firing");
    assertThat(world.alert("missing-close").getVerdict()).isNotNull();

    world.beat("node1", true);
    assertThat(world.states())
        .containsExactly("agent-lost critical resolved", "missing-close critical resolved");
  }

  @Test
  void aHeartbeatThatWasHeldUpThroughASilenceResolvesNothing() {
    writer.does(FILE, createFile(), bytes(0, 100));
    world.silence("node1");
    world.pass(30);

    world.beat("node1", true);
    assertThat(world.states())
        .containsExactly("agent-lost critical firing", "missing-close critical firing");

    world.beat("node1", true);
    assertThat(world.states())
        .containsExactly("agent-lost critical resolved", "missing-close critical resolved");
  }

  @Test
  void aRequeueMendsWhatALostNodeLeftAndItsLateNewsChangesNothing() {
    writer.tellsJob(new WriterStart(), new RunStart(null, List.of(), null));
    writer.does(FILE, createFile(), bytes(0, 100));
    world.silence("node1");
    world.pass(31);
    assertThat(world.jobStates).last().extracting(JobState::getLostRuns).isEqualTo(1);

    ScriptedWorld.Actor retry = world.process("mc", "node2", w -> w.setRun("second").setAttempt(2));
    retry.tellsJob(new RunStart(null, List.of(), null), new Touch(FILE.toString(), true));
    retry.does(FILE, createFile(), bytes(0, 100), new Close(true));
    retry.tellsJob(new RunEnd(0));
    writer.does(FILE, killed(9));

    assertThat(world.states())
        .containsExactly("agent-lost critical resolved", "missing-close critical resolved");
    assertThat(world.jobStates).last().extracting(JobState::getLostRuns).isEqualTo(0);
  }

  @Test
  void aNodeThatDiesAgainBeforeItHasCaughtUpIsLostToItsNewJobToo() {
    writer.does(FILE, createFile());
    ScriptedWorld.Actor later = world.process("later", "node1");
    world.silence("node1");
    world.pass(31);
    world.beat("node1", false);
    later.does(Key.target(null, "/scratch/later.h5"), createFile());

    world.pass(31);

    assertThat(world.alerts())
        .filteredOn(alert -> alert.getJob().equals("later"))
        .extracting(Alert::getKind)
        .containsExactly("agent-lost", "missing-close");
  }

  @Test
  void aHangDoesNotComeBackWhileTheOtherRanksReturnIsOnItsWay() {
    var ranks =
        IntStream.range(0, 3)
            .mapToObj(rank -> world.process("mpi", "node" + rank, w -> w.setRank(rank)))
            .toList();
    ranks.forEach(rank -> rank.does(FILE, new Open(Family.HDF5, Access.CREATE, true, null)));
    ranks.stream().skip(1).forEach(rank -> rank.does(FILE, new CallEnter("H5Fclose", true)));
    world.pass(65);

    ranks.get(1).does(FILE, new CallLeave());
    world.pass(5);

    assertThat(world.states()).containsExactly("close-hang critical resolved");
  }

  @Test
  void aSilentNodeWithNothingOpenIsNoAlarm() {
    writer.does(FILE, createFile(), new Close(true));
    world.silence("node1");
    world.pass(60);

    assertThat(world.states()).isEmpty();
  }

  @Test
  void anOutageOfTheMonitorCountsAgainstNobody() {
    writer.does(FILE, createFile(), new SwmrStart(), new DataWrite(100L));
    world.silence("node1");

    world.outage(Duration.ofHours(5));
    world.pass(5);

    assertThat(world.states()).isEmpty();
  }

  @Test
  void onlyDataThatLiesUnflushedIsWarnedOfNearTheDeadline() {
    writer.tellsJob(new RunStart(310_000L, List.of(), null), new Touch(FILE.toString(), true));
    writer.does(FILE, createFile());
    for (int i = 0; i < 20; i++) {
      writer.does(FILE, new DataWrite(100L), new Flush(0L));
      world.pass(1);
    }
    assertThat(world.states()).isEmpty();

    writer.does(FILE, new DataWrite(100L));
    world.pass(2);
    assertThat(world.evidence("deadline-near").get("seconds_left").asInt()).isBetween(285, 290);

    writer.does(FILE, new Close(true));
    assertThat(world.states()).containsExactly("deadline-near warning resolved");
  }

  @Test
  void aHangNamesTheMissingRankOnAnotherHostAndResolvesWhenTheCloseCompletes() {
    var first = world.process("mpi", "node1", w -> w.setRank(0));
    var second = world.process("mpi", "node2", w -> w.setRank(1));
    first.does(
        FILE, new Open(Family.HDF5, Access.CREATE, true, null), new CallEnter("H5Fclose", true));
    second.does(
        FILE, new Open(Family.HDF5, Access.CREATE, true, null), new CallSample("MPI_Recv", true));
    world.pass(59);
    assertThat(world.states()).isEmpty();

    world.pass(5);
    assertThat(world.evidence("close-hang").get("missing_ranks")).hasToString("[1]");
    assertThat(world.alert("close-hang").getSummary())
        .contains("rank 1 (on node2, inside MPI_Recv)");
    assertThat(world.published).hasSize(1);

    second.does(FILE, new CallEnter("H5Fclose", true), new Close(true));
    assertThat(world.states()).containsExactly("close-hang critical resolved");
  }

  @ParameterizedTest
  @CsvSource({
    "H5Fflush, false, ''",
    "H5Fflush, true, close-hang critical firing",
    "MPI_Barrier, false, close-hang warning firing"
  })
  void anotherCallHangsOnlyIfItMayBeACloseOrTheMissingRankIsBlocked(
      String call, boolean blocked, String state) {
    Open together = new Open(Family.HDF5, Access.CREATE, true, null);
    world
        .process("mpi", "node1", w -> w.setRank(0))
        .does(FILE, together, new CallEnter(call, false));
    world
        .process("mpi", "node2", w -> w.setRank(1))
        .does(FILE, together, new CallSample("MPI_Recv", blocked));

    world.pass(70);

    assertThat(String.join("", world.states())).isEqualTo(state);
  }

  @Test
  void aCloseThatWaitsForARankStillWritingIsNoHang() {
    var first = world.process("mpi", "node1", w -> w.setRank(0));
    var second = world.process("mpi", "node2", w -> w.setRank(1));
    first.does(
        FILE, new Open(Family.HDF5, Access.CREATE, true, null), new CallEnter("H5Fclose", true));
    second.does(FILE, new Open(Family.HDF5, Access.CREATE, true, null));
    for (int i = 0; i < 10; i++) {
      world.pass(20);
      second.does(FILE, bytes(i, 1));
    }

    assertThat(world.states()).isEmpty();
  }
}
