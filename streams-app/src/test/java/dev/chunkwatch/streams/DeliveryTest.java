package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.exited;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Touch;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DeliveryTest {
  static IntStream seeds() {
    return IntStream.range(0, 100);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void batchesMayBeRepeatedRecutAndReordered(int seed) {
    Random random = new Random(seed);
    ScriptedWorld world = new ScriptedWorld();
    ScriptedWorld.Actor writer = world.process("mc", "node1");
    List<Object> bodies = new ArrayList<>(List.of(createFile(), new SwmrStart()));
    LongStream.rangeClosed(1, 40).forEach(bytes -> bodies.add(new DataWrite(bytes)));
    bodies.add(killed(9));
    List<Event> events = writer.batch(FILE, bodies.toArray()).getEvents();
    List<Batch> batches = new ArrayList<>();
    for (int copy = 0; copy < 3; copy++) {
      for (int from = 0, to; from < events.size(); from = to) {
        to = Math.min(events.size(), from + 1 + random.nextInt(12));
        long previous = from == 0 ? -1 : events.get(from - 1).getPosition();
        batches.add(
            new Batch(writer.writer, previous, events.subList(from, to), writer.nanos(), null));
      }
    }
    Collections.shuffle(batches, random);

    batches.forEach(batch -> world.append(FILE, batch));
    world.pass(20);

    assertThat(world.states())
        .containsExactly("missing-close critical firing", "unflushed-swmr critical firing");
    assertThat(world.evidence("unflushed-swmr").get("unflushed_bytes").asLong()).isEqualTo(820);
    assertThat(world.evidence("missing-close").get("attempts").asInt()).isEqualTo(1);
  }

  @Test
  void aBatchThatNeverComesIsACaptureGapAndNoOtherAlarm() {
    ScriptedWorld world = new ScriptedWorld();
    ScriptedWorld.Actor writer = world.process("mc", "node1");
    writer.does(FILE, createFile());
    writer.batch(FILE, new Close(true));
    writer.does(FILE, exited(0));
    world.pass(9);
    assertThat(world.states()).isEmpty();

    world.pass(2);

    assertThat(world.states()).containsExactly("capture-gap warning firing");
  }

  @Test
  void droppedEventsAreOneAlertForTheJob() {
    ScriptedWorld world = new ScriptedWorld();
    ScriptedWorld.Actor writer = world.process("mc", "node1");

    writer.tellsJob(new Drop(5L, "the spool was full"), new Drop(5L, "the spool was full"));
    world.process("mc", "node2").tellsJob(new Drop(7L, "the spool was full"));

    assertThat(world.evidence("capture-gap").get("count").asLong()).isEqualTo(12);
    assertThat(world.alert("capture-gap").getPath()).isNull();
  }

  @Test
  void aGapIsOverWhenARerunHasWrittenItsTargetsAgainButNotAfterTheNextStep() {
    ScriptedWorld world = new ScriptedWorld();
    Touch writing = new Touch(FILE.toString(), true);
    run(world, "first", writing, new Drop(5L, "the spool was full"));

    run(world, "next-step", new Touch(FILE.toString(), false));
    assertThat(world.states()).containsExactly("capture-gap warning firing");

    run(world, "rerun", writing);
    assertThat(world.states()).containsExactly("capture-gap warning resolved");
  }

  @Test
  void aTargetsOwnGapIsOverWhenAnotherRunCreatesIt() {
    ScriptedWorld world = new ScriptedWorld();
    ScriptedWorld.Actor writer = world.process("mc", "node1");
    writer.batch(FILE, createFile());
    writer.does(FILE, new Close(true));
    world.pass(11);

    world.process("mc", "node1", w -> w.setRun("rerun")).does(FILE, createFile());

    assertThat(world.states()).containsExactly("capture-gap warning resolved");
  }

  private static void run(ScriptedWorld world, String id, Object... events) {
    ScriptedWorld.Actor run = world.process("mc", "node1", w -> w.setRun(id));
    run.tellsJob(new RunStart(null, List.of(), null));
    run.tellsJob(events);
    run.tellsJob(new RunEnd(0));
  }

  @Test
  void aRecordThatFailsHalfWayChangesNothing() {
    ScriptedWorld world = new ScriptedWorld();
    ScriptedWorld.Actor writer = world.process("mc", "node1");
    Set<String> before = Set.copyOf(world.store.keys());

    assertThatThrownBy(
            () -> writer.tellsJob(new RunStart(null, List.of(), null), new Touch("no key", true)))
        .isInstanceOf(IllegalArgumentException.class);

    assertThat(world.store.keys()).isEqualTo(before);
  }
}
