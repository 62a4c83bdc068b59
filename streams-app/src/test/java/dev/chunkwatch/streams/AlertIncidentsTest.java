package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.STORE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.chunks;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DeadlineNear;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.schemas.Key;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One cause is one incident, and each alert says where it is and how much is at risk. */
class AlertIncidentsTest {
  private final ScriptedWorld world = new ScriptedWorld("agent-lost.after=5s");
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void aDamagedChunkThatSeveralJobsRead(boolean checkedFirst) {
    writer.does(FILE, createFile(), bytes(0, 900), new Close(true));
    damage();
    world.pass(checkedFirst ? 35 : 0);
    for (String reader : List.of("plot", "train")) {
      world
          .process(reader, "node2")
          .does(
              FILE,
              DecodeFailure.newBuilder().setKey("x").setCodec("gzip").setDetail("bad").build());
      world.pass(5);
    }

    assertOneIncident(checkedFirst ? 4 : 3);
    assertThat(world.alerts()).extracting(Alert::getBytesAtRisk).containsOnly(100L);
  }

  @Test
  void aFullDiskAndTheDamageThatItLeaves() {
    damage();
    WriteFailure full =
        WriteFailure.newBuilder()
            .setCall("write")
            .setErrno("ENOSPC")
            .setPath(FILE.path())
            .setMount("/scratch")
            .setFileSystem("lustre")
            .setShared(true)
            .build();
    writer.does(FILE, createFile(), bytes(0, 900), full, ScriptedWorld.exited(1));
    world.pass(5);

    assertOneIncident(4);
    assertThat(world.alert("write-failed").getMount()).isEqualTo("/scratch");
  }

  @Test
  void aLostNode() {
    world.suspension = Suspension.NOT_SUSPENDED;
    damage();
    writer.does(FILE, createFile(), bytes(0, 900));
    world.silence("node1");
    world.pass(15);

    assertThat(world.states())
        .contains("agent-lost critical firing", "decode-failed critical firing");
    assertOneIncident(world.alerts().size());
  }

  @Test
  void anArrayAtItsTimeLimitTakesItsWarningsIntoTheIncident() {
    for (String task : List.of("1", "2", "3")) {
      Key file = Key.target(null, "/scratch/" + task + ".h5");
      var process =
          world.process(
              "array", "node1", it -> it.setTask(task).setRun("run-" + task).setSubmission("77"));
      process.does(file, createFile(), new DataWrite(500L));
      world.append(file, new DeadlineNear("run-" + task, 10_000L));
      world.pass(3);
      process.does(file, killed(15));
    }

    assertOneIncident(6);
    assertThat(world.published.get(0).getIncident())
        .isNotEqualTo(world.alerts().get(0).getIncident());
  }

  @ParameterizedTest
  @CsvSource({"HDF5, false, 4000", "HDF5, true, 4000", "NETCDF3, false, 500", "ZIP, false, 4000"})
  void aKilledWriterOfAnyKindHasAMountAndBytesAtRisk(
      Family family, boolean collective, long atRisk) {
    world.verdict = null;
    writer.does(
        FILE,
        new Open(family, Access.CREATE, collective, "/scratch"),
        new DataWrite(3900L),
        bytes(0, 4000),
        new Flush(0L),
        new DataWrite(500L),
        killed(9));

    assertThat(world.alert("missing-close").getBytesAtRisk()).isEqualTo(atRisk);
    assertThat(world.alert("missing-close").getMount()).isEqualTo("/scratch");
    assertThat(world.files.get(FILE).getBytesAtRisk()).isEqualTo(atRisk);
    assertThat(world.files.get(FILE).getMount()).isEqualTo("/scratch");
  }

  @Test
  void aStoreGetsItsFigureFromTheCheck() {
    world.verdict = found -> found.setBytes(900).setChunks(9);
    writer.does(
        STORE, update(Family.ZARR), ChunkOpen.newBuilder().setKey("c/0").build(), killed(9));

    assertThat(world.alert("missing-close").getBytesAtRisk()).isEqualTo(900L);
  }

  @ParameterizedTest
  @CsvSource({"python job.py, true", "java org.example.Writer, false"})
  void theGuardIsAdvisedOnlyWhereItWorks(String program, boolean advised) {
    world
        .process("other", "node1", it -> it.setProgram(program))
        .does(FILE, createFile(), killed(9));

    assertThat(world.alert("missing-close").getAdvice().contains("--guard")).isEqualTo(advised);
  }

  private void damage() {
    world.chunkOutcome = Outcome.DAMAGED;
    world.verdict =
        found ->
            found
                .setOutcome(Outcome.DAMAGED)
                .setBytes(900)
                .setChunks(9)
                .setMismatched(chunks("x/0"))
                .setUndecodable(chunks("x/0"));
  }

  private void assertOneIncident(int alerts) {
    assertThat(world.alerts())
        .hasSize(alerts)
        .extracting(Alert::getIncident)
        .containsOnly(world.alerts().get(0).getIncident());
  }
}
