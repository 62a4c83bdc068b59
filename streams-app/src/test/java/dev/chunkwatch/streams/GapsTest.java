package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Outcome;
import org.junit.jupiter.api.Test;

class GapsTest {
  private final ScriptedWorld world = new ScriptedWorld();

  @Test
  void aGapHoldsNoAlertAndCausesNoFurtherCheck() {
    world.verdict = v -> v.setOutcome(Outcome.INCOMPLETE);
    world.process("first", "node1").does(FILE, createFile(), bytes(0, 4096), killed(9));
    world.pass(60);
    assertThat(world.states()).contains("missing-close critical firing");

    world.verdict = v -> v.setOutcome(Outcome.UNVERIFIED).setOutcomeBesideGaps(Outcome.INTACT);
    world.process("second", "node1").does(FILE, createFile(), bytes(0, 4096), new Close(true));
    world.pass(60);
    assertThat(world.states()).noneMatch(state -> state.endsWith("critical firing"));

    int requests = world.work.size();
    world.pass(600);
    assertThat(world.work).hasSize(requests);
  }
}
