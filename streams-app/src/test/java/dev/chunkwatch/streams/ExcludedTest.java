package dev.chunkwatch.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Excluded;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import org.junit.jupiter.api.Test;

class ExcludedTest {
  private static final Excluded RSYNC = new Excluded(false, "rsync");

  private final ScriptedWorld world = new ScriptedWorld();

  private ScriptedWorld.Actor start(String run, String submission) {
    ScriptedWorld.Actor actor =
        world.process("job", "node1", writer -> writer.setRun(run).setSubmission(submission));
    actor.tellsJob(RunStart.newBuilder().build());
    return actor;
  }

  @Test
  void oneInfoAlertFiresUntilALaterSubmissionSucceedsWithoutTheExclusion() {
    start("a", "7").tellsJob(RSYNC, new RunEnd(0));
    start("b", "7").tellsJob(new RunEnd(0));
    start("c", "8").tellsJob(RSYNC, new RunEnd(0));
    start("d", "9").tellsJob(new RunEnd(1));
    assertThat(world.states()).containsExactly("excluded info firing");
    assertThat(world.evidence("excluded").get("program").asText()).isEqualTo("rsync");

    start("e", "10").tellsJob(new RunEnd(0));

    assertThat(world.states()).last().isEqualTo("excluded info resolved");
  }
}
