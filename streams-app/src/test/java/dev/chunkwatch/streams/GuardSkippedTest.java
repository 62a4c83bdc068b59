package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.GuardProtection;
import dev.chunkwatch.avro.GuardSkip;
import dev.chunkwatch.avro.Obstacle;
import dev.chunkwatch.avro.Protection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GuardSkippedTest {
  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");

  @Test
  void theAlertNamesTheFileTheDatasetAndARemedy() {
    writer.does(FILE, createFile(), new GuardSkip(Obstacle.VIRTUAL, "/names"));

    assertThat(world.states()).containsExactly("guard-skipped info firing");
    assertThat(world.alert("guard-skipped").getSummary()).contains(FILE.path(), "/names");
    assertThat(world.alert("guard-skipped").getAdvice()).contains("source datasets");
    assertThat(world.evidence("guard-skipped"))
        .hasToString("{\"reason\":\"virtual\",\"dataset\":\"/names\"}");
  }

  @Test
  void aTargetHasOneAlertForEachJob() {
    for (String job : new String[] {"mc", "mc", "next"}) {
      world
          .process(job, "node1")
          .does(FILE, createFile(), new GuardSkip(Obstacle.PARALLEL, ""), new Close(true));
    }

    assertThat(world.alerts())
        .filteredOn(alert -> alert.getKind().equals("guard-skipped"))
        .extracting(Alert::getJob)
        .containsExactly("mc", "next");
  }

  @Test
  void aNewReasonReplacesTheOld() {
    writer.does(
        FILE,
        createFile(),
        new GuardSkip(Obstacle.NO_ROOM, ""),
        new GuardSkip(Obstacle.FAILED, ""));

    assertThat(world.evidence("guard-skipped").get("reason").asText()).isEqualTo("failed");
  }

  @ParameterizedTest
  @CsvSource({"NO_LOG, quota", "UNRESTORED, chunkwatch salvage /scratch/events.h5 -o"})
  void aFileWithoutItsLogIsAWarningUntilTheJobGetsOne(Obstacle obstacle, String advice) {
    writer.does(FILE, createFile(), new GuardSkip(obstacle, ""), new Close(true));

    assertThat(world.states()).containsExactly("guard-skipped warning firing");
    assertThat(world.alert("guard-skipped").getAdvice()).contains(advice);

    writer.does(FILE, createFile(), new GuardProtection(Protection.ROLLBACK));

    assertThat(world.states()).containsExactly("guard-skipped warning resolved");
  }
}
