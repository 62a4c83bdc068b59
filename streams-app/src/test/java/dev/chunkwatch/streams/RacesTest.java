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

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RacesTest {
  private static final long ABSENT = 1;

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor a = world.process("array", "node1");
  private final ScriptedWorld.Actor b = world.process("array", "node2");

  @BeforeEach
  void open() {
    a.does(STORE, update(Family.ZARR));
    b.does(STORE, update(Family.ZARR));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTornReadIsConcurrentWhicheverHostReportsFirst(boolean readerFirst) {
    Batch write = a.batch(STORE, new ChunkOpen("time/0"), inPlace(10, 12));
    Batch read = b.batch(STORE, failure(b, 11));

    (readerFirst ? List.of(read, write) : List.of(write, read))
        .forEach(batch -> world.append(STORE, batch));

    assertThat(world.evidence("decode-failed").get("cause").asText()).isEqualTo("concurrent-write");
    assertThat(world.evidence("decode-failed").findValuesAsText("host"))
        .containsExactly("node1", "node2");
    a.does(STORE, exited(0));
    b.does(STORE, exited(1));
    assertThat(world.states()).containsExactly("decode-failed warning resolved");
    assertThat(world.alert("decode-failed").getVerdict()).isEqualTo(Outcome.INTACT);
  }

  @ParameterizedTest
  @CsvSource({"DAMAGED, persistent", "INTACT, transient", "UNVERIFIED, null"})
  void withNoWriteInFlightTheSecondReadTellsTheCause(Outcome again, String cause) {
    world.chunkOutcome = again;
    a.does(STORE, new ChunkOpen("time/0"), inPlace(10, 12));
    world.pass(5);

    b.does(STORE, failure(b, 12));
    world.pass(3);

    assertThat(world.evidence("decode-failed").get("cause").asText()).isEqualTo(cause);
    assertThat(world.published).hasSize(1);
  }

  @Test
  void aTornReadWaitsForTheWriteThatAnotherAgentHolds() {
    world.chunkOutcome = Outcome.DAMAGED;
    Batch write = a.batch(STORE, new ChunkOpen("time/0"), inPlace(10, 12));
    b.does(STORE, failure(b, 11));

    sendHeld(STORE, write);

    assertThat(world.evidence("decode-failed").get("cause").asText()).isEqualTo("concurrent-write");
    assertThat(world.published).hasSize(1);
  }

  @Test
  void aVerdictThatComesMeanwhileDoesNotHideTheTornRead() {
    Batch write = a.batch(STORE, new ChunkOpen("time/0"), inPlace(10, 12));
    b.does(STORE, failure(b, 11));
    world.append(STORE, Revalidate.newBuilder().setId("ask").build());

    sendHeld(STORE, write);

    assertThat(world.evidence("decode-failed").get("cause").asText()).isEqualTo("concurrent-write");
    a.does(STORE, exited(0));
    b.does(STORE, exited(1));
    world.pass(31);
    assertThat(world.states()).containsExactly("decode-failed warning resolved");
  }

  @Test
  void aHeldWriteToADeletedStoreIsNotLookedForInTheNext() {
    DataNote fill =
        DataNote.newBuilder()
            .setAction(DataAction.CHUNK_FILLED)
            .setArray("x/1")
            .setBytes(0)
            .build();
    Batch write =
        a.batch(STORE, replace(1, 0, ABSENT, 5), fill, new ChunkRemove("y/zarr.json", 0L, 0L));
    world.outage(Duration.ofMillis(100));
    b.does(STORE, new Remove(), new Open(Family.ZARR, Access.CREATE, false, null));

    sendHeld(STORE, write);
    b.does(STORE, replace(2, 0, ABSENT, 6), exited(0));
    world.pass(30);

    assertThat(world.work(DigestPage.class))
        .extracting(DigestPage::getWriter)
        .containsExactly(b.writer.getId());
  }

  @Test
  void holdingHidesNoOverlapOfTwoHosts() {
    a.does(FILE, createFile());
    sendHeld(FILE, a.batch(FILE, bytes(0, 96)));
    world.pass(1);
    b.does(FILE, update(Family.HDF5));
    sendHeld(FILE, b.batch(FILE, bytes(0, 96)));
    world.pass(1);
    sendHeld(FILE, a.batch(FILE, bytes(96, 10)));

    assertThat(world.states()).containsExactly("write-conflict critical firing");
  }

  @Test
  void whatAKilledWriterLeftHalfWrittenIsLastingDamage() {
    world.chunkOutcome = Outcome.DAMAGED;
    a.does(STORE, new ChunkOpen("time/0"), killed(9));

    b.does(STORE, failure(b, 11));

    assertThat(world.evidence("missing-close").get("chunks")).hasToString("[\"time/0\"]");
    assertThat(world.evidence("decode-failed").get("cause").asText()).isEqualTo("persistent");
  }

  @Test
  void aFailureIsToldEvenWithNoRevalidator() {
    world.verdict = null;

    b.does(STORE, failure(b, 11));
    world.pass(3);

    assertThat(world.states()).containsExactly("decode-failed warning firing");
  }

  @Test
  void damageThatOnlyRevalidationFindsIsTheLastWriters() {
    world.verdict = v -> v.setOutcome(Outcome.DAMAGED).setUndecodable(chunks("x/1", "x/2"));
    a.does(STORE, exited(0));
    b.does(STORE, exited(0));

    world.pass(30);

    assertThat(world.states()).containsExactly("decode-failed critical firing");
    assertThat(world.alert("decode-failed").getJob()).isEqualTo("array");
    assertThat(world.alert("decode-failed").getVerdict()).isEqualTo(Outcome.DAMAGED);
  }

  @ParameterizedTest
  @CsvSource({"true, 5", "false, 5", "true, 1", "false, 1"})
  void twoUpdatesOfOneVersionConflictInEitherOrder(boolean inOrder, long version) {
    Batch first = a.batch(STORE, replace(1, version, version, 6));
    Batch second = b.batch(STORE, replace(2, version, 6, 7));

    (inOrder ? List.of(first, second) : List.of(second, first))
        .forEach(batch -> world.append(STORE, batch));
    world.pass(5);

    assertThat(world.evidence("write-conflict").get("chunks")).hasToString("[\"x/0\"]");
    assertThat(world.evidence("write-conflict").findValuesAsText("host"))
        .containsExactlyInAnyOrder("node1", "node2");
    assertThat(world.alert("write-conflict").getAdvice()).contains("(12, 64)");
  }

  @ParameterizedTest
  @CsvSource({"true, 6", "false, 6", "true, 5", "false, 5"})
  void eachJobInARaceHasAnAlertAndNoOther(boolean inOrder, long replaced) {
    List<ScriptedWorld.Actor> jobs =
        Stream.of("before", "one", "two", "after").map(job -> world.process(job, "node1")).toList();
    jobs.forEach(job -> job.does(STORE, update(Family.ZARR)));
    jobs.get(0).does(STORE, replace(9, 4, 4, 5), exited(0));
    Batch first = jobs.get(1).batch(STORE, replace(1, 5, 5, 6));
    Batch second = jobs.get(2).batch(STORE, replace(2, 5, replaced, 7));
    (inOrder ? List.of(first, second) : List.of(second, first))
        .forEach(batch -> world.append(STORE, batch));
    jobs.get(3).does(STORE, replace(3, 7, 7, 8));
    world.pass(15);
    jobs.get(1).does(STORE, replace(4, 0, 8, 9));

    assertThat(world.alerts()).extracting(Alert::getRun).containsOnly("run-one", "run-two");
    assertThat(world.states()).hasSize(2).containsOnly("write-conflict critical firing");

    jobs.get(3).does(STORE, replace(5, 0, 9, 10));
    assertThat(world.states()).hasSize(2).containsOnly("write-conflict critical resolved");
  }

  @Test
  void bothJobsThatWroteAFileAtOnceHaveAnAlertUntilItIsWrittenAgain() {
    ScriptedWorld.Actor one = world.process("one", "node1");
    ScriptedWorld.Actor two = world.process("two", "node1");
    one.does(FILE, createFile(), bytes(0, 96));
    world.pass(1);
    two.does(FILE, update(Family.HDF5), bytes(0, 96), new Close(true), exited(0));
    world.pass(1);
    one.does(FILE, bytes(96, 10), new Close(true));

    assertThat(world.alerts()).extracting(Alert::getJob).containsExactlyInAnyOrder("one", "two");

    world.process("rerun", "node1").does(FILE, createFile(), bytes(0, 96), new Close(true));
    world.pass(40);
    assertThat(world.alerts())
        .filteredOn(alert -> alert.getKind().equals("write-conflict"))
        .extracting(Alert::getState)
        .containsExactly(AlertState.RESOLVED, AlertState.RESOLVED);
  }

  @Test
  void replacingWhatAnUnwatchedWriterStoredSinceTheReadConflicts() {
    a.does(STORE, replace(1, 5, 6, 7));
    world.pass(3);

    assertThat(world.states()).containsExactly("write-conflict critical firing");
  }

  @Test
  void aLaterRunThatWritesTheChunkWholeMendsAConflict() {
    a.does(STORE, replace(1, 5, 5, 6), replace(2, 5, 6, 7));
    assertThat(world.alert("write-conflict").getSummary()).contains("threads of pid");
    ScriptedWorld.Actor rerun = world.process("array", "node1", w -> w.setRun("rerun"));
    rerun.does(STORE, update(Family.ZARR), replace(3, 7, 7, 8));
    assertThat(world.states()).containsExactly("write-conflict critical firing");

    rerun.does(STORE, replace(4, 0, 8, 9));

    assertThat(world.states()).containsExactly("write-conflict critical resolved");
  }

  @Test
  void updatesInTurnOrWithTheSameBytesDoNotConflict() {
    Batch first = a.batch(STORE, replace(1, ABSENT, ABSENT, 5));
    b.does(
        STORE, replace(2, 5, 5, 6), new ChunkRemove("x/0", 6L, 6L), replace(3, ABSENT, ABSENT, 7));
    world.append(STORE, first);
    b.does(STORE, replace(4, 7, 8, 9));
    a.does(STORE, replace(4, 7, 7, 8));
    world.pass(60);

    assertThat(world.states()).isEmpty();
  }

  @Test
  void aVersionThatComesAgainIsNoConflict() {
    a.does(
        STORE,
        replace(1, 5, 5, 6),
        replace(2, 6, 6, 5),
        replace(3, 5, 5, 6),
        replace(4, 6, 6, 6),
        replace(5, 6, 6, 5));

    assertThat(world.states()).isEmpty();
  }

  @Test
  void twoWritersThatBothLookedBeforeEitherReplacedConflict() {
    a.does(STORE, replace(1, 4, 4, 5), replace(2, 5, 5, 6));
    b.does(STORE, replace(3, 5, 5, 7));
    world.pass(12);

    assertThat(world.states()).containsExactly("write-conflict critical firing");
  }

  @Test
  void aFileWrittenByOneHostAfterAnotherIsNoConflictInAnyOrderOfArrival() {
    Batch opening = a.batch(FILE, createFile(), bytes(0, 96));
    Batch closing = a.batch(FILE, bytes(0, 96), new Close(true));

    world.append(FILE, opening);
    b.does(FILE, update(Family.HDF5), bytes(0, 96), bytes(96, 10), new Close(true));
    world.append(FILE, closing);

    assertThat(world.states()).isEmpty();
  }

  @Test
  void anOutageDoesNotMakeOneWriterAfterAnotherConcurrent() {
    a.does(FILE, createFile(), bytes(0, 96));
    world.pass(5);
    a.does(FILE, bytes(0, 96), new Close(true));
    world.outage(Duration.ofMinutes(1));
    Batch delayed = b.batch(FILE, update(Family.HDF5), bytes(0, 96));
    world.outage(Duration.ofMinutes(9));

    delayed.setSentAt(b.nanos());
    world.append(FILE, delayed);
    world.pass(5);
    b.does(FILE, bytes(96, 10));

    assertThat(world.states()).isEmpty();
  }

  @Test
  void aFileWrittenByTwoHostsAtOnceConflicts() {
    a.does(FILE, createFile(), bytes(0, 96));
    world.pass(3);
    b.does(FILE, update(Family.HDF5), bytes(0, 96));
    world.pass(3);
    a.does(FILE, bytes(96, 10));

    assertThat(world.states()).containsExactly("write-conflict critical firing");
  }

  @Test
  void twoHostsThatWriteAtOnceDuringAnOutageOfTheMonitorConflict() {
    a.does(FILE, createFile(), bytes(0, 96));
    world.outage(Duration.ofSeconds(3));
    b.does(FILE, update(Family.HDF5), bytes(0, 96));
    world.outage(Duration.ofSeconds(3));
    a.does(FILE, bytes(96, 10));

    assertThat(world.states()).containsExactly("write-conflict critical firing");
  }

  private void sendHeld(Key key, Batch batch) {
    world.pass(1);
    batch.setSentAt((batch.getWriter().equals(a.writer) ? a : b).nanos());
    world.append(key, batch);
  }

  private static ChunkWrite inPlace(long replaced, long produced) {
    return new ChunkWrite("time/0", 64L, 7, true, 0L, replaced, produced, null);
  }

  private static ChunkWrite replace(int digest, long basedOn, long replaced, long produced) {
    return new ChunkWrite("x/0", 64L, digest, false, basedOn, replaced, produced, null);
  }

  private static DecodeFailure failure(ScriptedWorld.Actor reader, long version) {
    return new DecodeFailure("time/0", "blosc", "-1", version, 16L, reader.nanos() - 1000);
  }
}
