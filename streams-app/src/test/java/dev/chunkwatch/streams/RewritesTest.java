package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.STORE;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.exited;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.RangeWrite;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What chunks cost that are written again and again, and that their conflicts are still found. */
class RewritesTest {
  private static final int CHUNKS = 1000;
  private static final long ABSENT = 1;

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor a = world.process("mc", "node1");
  private final ScriptedWorld.Actor b = world.process("mc", "node2");

  @BeforeEach
  void open() {
    a.does(STORE, update(Family.ZARR));
    b.does(STORE, update(Family.ZARR));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRewriteTakesAFewBytesAndACheckGetsOnlyTheLast(boolean reads) {
    long atFirst = storedBytes();
    writeAll(a, 0, reads);
    long once = storedBytes();
    IntStream.rangeClosed(1, 3).forEach(pass -> writeAll(a, pass, reads));

    assertThat(once - atFirst).isLessThan(16L * CHUNKS);
    assertThat(storedBytes() - once).isLessThan(3 * 22L * CHUNKS);
    assertThat(checked())
        .isEqualTo(IntStream.range(0, CHUNKS).mapToObj(i -> write(i, 3, 0, ABSENT)).toList());
    assertThat(world.states()).isEmpty();
  }

  @Test
  void theStateStopsGrowingWhileWritersTakeTurnsAtTheSameChunks() {
    for (int pass = 0; pass < 112; pass++) {
      writeAll(pass % 2 == 0 ? a : b, pass, false);
      world.pass(5);
    }

    assertThat(storedBytes()).isLessThan(30 * 22L * CHUNKS);
    assertThat(checked())
        .hasSize(2 * CHUNKS)
        .filteredOn(change -> ((ChunkWrite) change).getDigest() == 111)
        .hasSize(CHUNKS);
  }

  @Test
  void writesOfTwoHostsAtOneMomentAreAllCompared() {
    List<ChunkWrite> writes = List.of(write(0, 1, 0, version(0, 0)), write(0, 2, 0, version(0, 1)));

    a.does(STORE, writes.get(0));
    b.does(STORE, writes.get(1));

    assertThat(checked()).isEqualTo(writes);
  }

  @Test
  void aWriteIsNotJoinedToOneThatWentWithItsFolder() {
    List<Object> changes =
        List.of(write(0, 1, 0, version(0, 0)), new ChunkRemove("x/", 0L, 0L), write(0, 2, 0, 0));

    a.does(STORE, changes.toArray());

    assertThat(checked()).isEqualTo(changes);
  }

  @Test
  void ofARangeThatIsWrittenAgainOnlyTheLastDigestGoesOut() {
    RangeWrite part = new RangeWrite(4L, 4L, 2, false);
    RangeWrite last = new RangeWrite(0L, 96L, 3, false);

    a.does(FILE, createFile(), new RangeWrite(0L, 96L, 1, false), part, last, new Close(true));

    assertThat(checked()).containsExactly(part, last);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void lostUpdatesAreFoundAmongManyHealthyOnesEvenWithoutDigests(boolean dropped) {
    IntStream.range(0, 5).forEach(pass -> writeAll(a, pass, true));
    if (dropped) {
      a.does(STORE, new Drop(1L, "the spool was full"));
    }

    b.does(STORE, write(3, 5, version(3, 3), version(3, 4)));
    b.does(STORE, write(4, 5, version(4, 3), version(4, 4)));
    world.pass(1);

    assertThat(world.evidence("write-conflict").get("chunks")).hasToString("[\"x/3\",\"x/4\"]");
    assertThat(world.evidence("write-conflict").findValuesAsText("host"))
        .containsExactlyInAnyOrder("node1", "node2");
  }

  @Test
  void twoUpdatesOfOneVersionWhoseEventsLieFarApartAreFoundAtTheCheck() {
    a.does(STORE, write(0, 1, version(0, 0), version(0, 0)));
    for (int minute = 1; minute < 4; minute++) {
      world.pass(60);
      a.does(STORE, write(minute, 0, 0, ABSENT));
    }

    b.does(STORE, write(0, 2, version(0, 0), version(0, 0)));
    checked();

    assertThat(world.states()).containsExactly("write-conflict critical firing");
  }

  @Test
  void aForkIsFoundInABacklogThatIsLongerThanTheHistory() {
    a.does(STORE, write(CHUNKS, 1, version(CHUNKS, 0), version(CHUNKS, 0)));
    b.does(STORE, write(CHUNKS, 2, version(CHUNKS, 0), version(CHUNKS, 0)));

    IntStream.range(0, 500).forEach(batch -> writeAll(a, 0, false));
    world.pass(20);

    assertThat(world.states()).containsExactly("write-conflict critical firing");
  }

  @Test
  void aChunkThatAToolDeletedAndAWriterMadeAgainIsNoFork() {
    var rm = world.process("mc", "node1", writer -> writer.setProgram("rm"));
    List<ChunkWrite> writes = List.of(write(0, 1, ABSENT, ABSENT), write(0, 2, ABSENT, ABSENT));

    a.does(STORE, writes.get(0));
    rm.does(STORE, new ChunkRemove("x/0", 0L, version(0, 1)));
    b.does(STORE, writes.get(1));

    assertThat(checked()).isEqualTo(writes);
    assertThat(world.states()).isEmpty();
  }

  private void writeAll(ScriptedWorld.Actor writer, int pass, boolean reads) {
    writer.does(
        STORE,
        IntStream.range(0, CHUNKS)
            .mapToObj(
                i -> {
                  long before = pass == 0 ? ABSENT : version(i, pass - 1);
                  return write(i, pass, reads && pass > 0 ? before : 0, before);
                })
            .toArray());
  }

  private static ChunkWrite write(int chunk, int pass, long basedOn, long replaced) {
    return new ChunkWrite(
        "x/" + chunk, 64L, pass, false, basedOn, replaced, version(chunk, pass), null);
  }

  private static long version(int chunk, int pass) {
    return 4L * (pass * CHUNKS + chunk) + 2;
  }

  /** Ends the writers, and returns the changes that the checks get. */
  private List<Object> checked() {
    List.of(a, b).forEach(writer -> writer.does(STORE, exited(0)));
    world.pass(31);
    return world.work(DigestPage.class).stream().flatMap(it -> it.getChanges().stream()).toList();
  }

  private long storedBytes() {
    return world.store.keys().stream()
        .mapToLong(key -> key.length() + world.store.get(key).length)
        .sum();
  }
}
