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

import dev.chunkwatch.avro.ArrayContent;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Truncate;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * When losses fire and resolve. {@code LossesIT} has the ways in which real libraries cause them.
 */
class LossesTest {
  private static final long MIB = 1 << 20;

  private final ScriptedWorld world = new ScriptedWorld();

  @Test
  void anEmptyArrayIsNoLossUntilItsRunIsOverAndResolvesOnceItIsFilled() {
    ScriptedWorld.Actor rerun = start("rerun");
    holds(MIB, array("a", MIB), array("b", 0));
    replace(rerun, 2 * MIB, new Close(true));
    world.pass(60);
    assertThat(world.states()).isEmpty();

    rerun.tellsJob(new RunEnd(0));
    assertThat(world.states()).containsExactly("overwritten critical firing");
    assertThat(world.evidence("overwritten").get("arrays").toString()).isEqualTo("[\"b\"]");

    holds(2 * MIB, array("a", MIB), array("b", MIB));
    start("filler").does(FILE, update(Family.HDF5), bytes(MIB, MIB), new Close(true));
    world.pass(60);
    assertThat(world.states()).containsExactly("overwritten critical resolved");
  }

  @Test
  void anArrayThatWasAlwaysEmptyIsNoLossInAShorterRerun() {
    holds(2 * MIB, array("a", 2 * MIB), array("b", 0));
    start("first").does(FILE, createFile(), bytes(0, 2 * MIB), new Close(true));
    world.pass(60);

    ScriptedWorld.Actor rerun = start("rerun");
    holds(MIB, array("a", MIB), array("b", 0));
    replace(rerun, 2 * MIB, new Close(true));
    rerun.tellsJob(new RunEnd(0));
    world.pass(60);

    assertThat(world.states()).containsExactly("overwritten info firing");
  }

  @Test
  void aFailureAfterAWholeSaveIsNoLoss() {
    ScriptedWorld.Actor rerun = start("rerun");
    holds(MIB, array("a", MIB));
    replace(rerun, MIB, new Close(true));
    rerun.does(FILE, exited(1));
    rerun.tellsJob(new RunEnd(1));
    world.pass(60);

    assertThat(world.states()).isEmpty();
  }

  @Test
  void aFailedSaveFiresThroughAnotherAndResolvesWithAGoodOne() {
    holds(MIB / 2, array("a", MIB / 2));
    for (String job : List.of("second", "third")) {
      ScriptedWorld.Actor rerun = start(job);
      replace(rerun, MIB, new Close(true));
      rerun.does(FILE, exited(1));
      world.pass(60);
      assertThat(world.states()).containsExactly("overwritten critical firing");
    }

    replace(start("fourth"), MIB / 2, new Close(true));
    world.pass(60);

    assertThat(world.states())
        .containsExactly("overwritten critical resolved", "overwritten info firing");
  }

  @Test
  void aKilledRerunOfAKilledJobDestroysNothingGood() {
    holds(MIB, array("a", MIB));
    world.verdict = world.verdict.andThen(v -> v.setOutcome(Outcome.INCOMPLETE))::apply;
    start("first").does(FILE, createFile(), bytes(0, MIB), killed(9));

    replace(start("rerun"), MIB, killed(9));
    world.pass(60);

    assertThat(world.states()).isNotEmpty().allMatch("missing-close critical firing"::equals);
  }

  @Test
  void aCutFileStaysLostThroughLaterOpensUntilItIsWrittenAnew() {
    world.verdict = v -> v.setOutcome(Outcome.INCOMPLETE);
    start("first").does(FILE, createFile(), bytes(0, 4 * MIB), killed(9));
    holds(MIB, array("a", MIB));
    for (String job : List.of("tag", "tag-again")) {
      ScriptedWorld.Actor tagger = start(job);
      tagger.does(FILE, update(Family.HDF5), new Resize(MIB), new Close(true));
      tagger.tellsJob(new RunEnd(0));
      world.pass(60);
      assertThat(world.states())
          .containsExactly("missing-close critical firing", "overwritten critical firing");
    }

    replace(start("rerun"), MIB, new Close(true));
    world.pass(60);

    assertThat(world.states()).noneMatch(state -> state.endsWith("critical firing"));
  }

  @Test
  void theAdviceAfterAFailedUpdateWarnsAgainstRepeatingAnAppend() {
    world.verdict = v -> v.setAbsent(chunks("a[40:60]"));
    start("append").does(STORE, update(Family.ZARR), exited(1));

    assertThat(world.alert("incomplete-output").getAdvice())
        .contains("in place", "Do not repeat an append");
  }

  private ScriptedWorld.Actor start(String job) {
    ScriptedWorld.Actor actor = world.process(job, "node1");
    actor.tellsJob(new RunStart(null, List.of(), null), new Touch(FILE.toString(), true));
    return actor;
  }

  private static void replace(ScriptedWorld.Actor by, long oldBytes, Object ending) {
    var discarded = new DataNote(DataAction.DISCARDED, "", oldBytes, 0L);
    by.does(FILE, discarded, new Truncate(), createFile(), bytes(0, MIB), ending);
  }

  private void holds(long fileBytes, ArrayContent... arrays) {
    world.verdict = v -> v.setInventory(new Inventory(fileBytes, List.of(arrays), true));
  }

  private static ArrayContent array(String name, long storedBytes) {
    return new ArrayContent(name, 2, storedBytes / 8, storedBytes, true, false, null);
  }
}
