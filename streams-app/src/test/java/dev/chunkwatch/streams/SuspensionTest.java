package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.CallLeave;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.streams.ScriptedWorld.Actor;
import java.util.List;
import org.junit.jupiter.api.Test;

class SuspensionTest {
  private static final Close CLOSE = Close.newBuilder().setFinished(true).build();

  private final ScriptedWorld world = new ScriptedWorld();

  @Test
  void aSuspendedJobRaisesOnlyInfoAndItsTimeLimitMoves() {
    Actor writer = start("7", "node1", 420_000L);
    writer.does(FILE, ScriptedWorld.createFile(), new SwmrStart(), new DataWrite(1000L));

    pause(Suspension.SUSPENDED, 1000);
    assertThat(world.states()).containsExactly("agent-lost info firing");
    assertThat(job().getActiveRuns()).isOne();

    world.resume("node1");
    world.pass(100);
    assertThat(world.states()).containsExactly("agent-lost info resolved");

    world.pass(210);
    assertThat(world.states())
        .contains("deadline-near warning firing", "unflushed-swmr warning firing");
    assertThat(world.evidence("deadline-near").get("seconds_left").asInt()).isBetween(290, 300);
  }

  @Test
  void aCloseThatIsSuspendedDoesNotHang() {
    Actor rank = start("7", "node1", null);
    rank.does(
        FILE, new Open(Family.HDF5, Access.CREATE, true, null), new CallEnter("H5Fclose", true));

    pause(Suspension.SUSPENDED, 200);
    world.resume("node1");
    world.pass(30);
    rank.does(FILE, new CallLeave(), CLOSE);

    assertThat(world.states()).containsExactly("agent-lost info resolved");
  }

  @Test
  void aJobThatIsKilledWhileSuspendedIsLost() {
    start("7", "node1", null).does(FILE, ScriptedWorld.createFile());
    pause(Suspension.SUSPENDED, 100);

    pause(Suspension.NOT_SUSPENDED, 50);

    assertThat(world.states())
        .containsExactly("agent-lost critical firing", "missing-close critical firing");
    assertThat(job().getLostRuns()).isOne();
  }

  @Test
  void aSilenceThatNobodyCanExplainIsAWarningUntilARerunTakesOver() {
    start("7", "node1", null).does(FILE, ScriptedWorld.createFile());
    pause(Suspension.UNKNOWN, 600);
    assertThat(world.states()).containsExactly("agent-lost warning firing");
    assertThat(job().getActiveRuns()).isOne();

    Actor rerun = start("8", "node2", null);
    rerun.does(FILE, ScriptedWorld.createFile(), ScriptedWorld.bytes(0, 10), CLOSE);
    rerun.tellsJob(new RunEnd(0));
    world.pass(60);

    assertThat(world.published).noneMatch(alert -> alert.getSeverity() == Severity.CRITICAL);
    assertThat(world.states()).containsExactly("agent-lost warning resolved");
    assertThat(job()).extracting("activeRuns", "lostRuns").containsExactly(0, 0);
    assertThat(world.files.get(FILE).getVerdict()).isNotNull();
  }

  private void pause(Suspension found, int seconds) {
    world.suspension = found;
    world.silence("node1");
    world.pass(seconds);
  }

  private Actor start(String id, String host, Long deadlineMillis) {
    Actor run =
        world.process(
            "mc",
            host,
            writer -> writer.setSchedulerJob(id).setSubmission(id).setRun(id).setAgentInJob(true));
    run.tellsJob(
        new WriterStart(),
        new RunStart(deadlineMillis, List.of(), null),
        new Touch(FILE.toString(), true));
    return run;
  }

  private JobState job() {
    return (JobState) world.jobRecords.get("mc");
  }
}
