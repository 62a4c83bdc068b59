package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.WriterStart;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RowGrowthTest {
  private final ScriptedWorld world = new ScriptedWorld("agent-lost.after=2s");

  @Test
  void noRowGrowsWithSilentRanks() {
    for (int i = 0; i < 26_000; i++) {
      int rank = i;
      world
          .process(
              "mc", "node" + i / 130, writer -> writer.setRank(rank).setId("%042d".formatted(rank)))
          .does(FILE, new Open(Family.HDF5, Access.CREATE, true, null));
    }
    IntStream.range(0, 200).forEach(node -> world.silence("node" + node));
    world.pass(4);

    assertThat(world.evidence("missing-close").get("writers").asInt()).isEqualTo(26_000);
    assertThat(largestRow()).isLessThan(8192);
  }

  @Test
  void noRowGrowsWithTasksThatEachExpectAFile() {
    for (int i = 0; i < 600; i++) {
      String task = Integer.toString(i);
      List<Expectation> own = List.of(new Expectation("/scratch/out/row_" + task + ".nc", 1L));
      world
          .process("mc", "node1", writer -> writer.setTask(task).setRun(task))
          .tellsJob(new WriterStart(), new RunStart(null, own, null));
    }

    assertThat(largestRow()).isLessThan(16_384);
  }

  private int largestRow() {
    return world.store.keys().stream()
        .mapToInt(key -> world.store.get(key).length)
        .max()
        .orElseThrow();
  }
}
