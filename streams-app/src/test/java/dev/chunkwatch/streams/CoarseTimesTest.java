package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.STORE;
import static dev.chunkwatch.streams.ScriptedWorld.exited;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Updates of one chunk where times are whole seconds, so that its versions repeat. */
class CoarseTimesTest {
  private static final long ABSENT = 1;
  private static final String FIRING = "write-conflict critical firing";

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor a = world.process("array", "node1");
  private final ScriptedWorld.Actor b = world.process("array", "node2");

  @BeforeEach
  void open() {
    a.does(STORE, update(Family.ZARR));
    b.does(STORE, update(Family.ZARR));
  }

  static IntStream seeds() {
    return IntStream.range(0, 24);
  }

  /** One, two or three versions; contents that repeat or not; with or without digests of reads. */
  @ParameterizedTest
  @MethodSource("seeds")
  void lockedUpdatesRaiseNothingThoughOneHostReportsLate(int seed) {
    Random random = new Random(seed);
    List<List<Object>> hosts = List.of(new ArrayList<>(), new ArrayList<>());
    long version = 4;
    int content = 0;
    for (int i = 1; i <= 60; i++) {
      long nextVersion = 4L + random.nextInt(1 + seed % 3);
      int nextContent = seed % 2 == 0 ? i : random.nextInt(3);
      hosts
          .get(random.nextInt(2))
          .add(write(version, seed % 4 < 2 ? content : null, nextVersion, nextContent));
      version = nextVersion;
      content = nextContent;
    }

    a.does(STORE, hosts.get(0).toArray());
    world.pass(5);
    b.does(STORE, hosts.get(1).toArray());
    world.pass(30);

    assertThat(world.published).isEmpty();
  }

  @Test
  void aChunkThatIsDeletedAndMadeAgainWithOneVersionIsNoConflict() {
    for (int round = 1; round <= 3; round++) {
      a.does(
          STORE,
          new ChunkWrite("x/0", 64L, 0, false, 0L, ABSENT, 5L, null),
          write(5, 0, 6, round),
          new ChunkRemove("x/0", 0L, 6L));
    }
    world.pass(30);

    assertThat(world.published).isEmpty();
  }

  @Test
  void aRaceThatKeepsTheVersionShowsInTheBytesRead() {
    a.does(STORE, write(5, 0, 5, 1), write(5, 1, 5, 2), exited(0));
    b.does(STORE, write(5, 1, 5, 3), write(5, 3, 5, 4), exited(0));
    world.pass(12);

    assertThat(world.states()).containsExactly(FIRING);
    assertThat(world.evidence("write-conflict").findValuesAsText("host"))
        .containsExactly("node1", "node2");
  }

  @Test
  void anUpdateThatFindsItsVersionAgainHasStillLostTheOthers() {
    a.does(STORE, write(5, 0, 6, 1), write(6, 1, 5, 2));
    b.does(STORE, write(5, 0, 6, 3));
    world.pass(12);

    assertThat(world.states()).containsExactly(FIRING);
  }

  @Test
  void thousandsOfRacesAreAConflictToo() {
    for (int i = 0; i < 3000; i += 2) {
      a.does(STORE, write(5, i, 5, i + 1), write(5, i, 5, i + 2));
    }
    world.pass(12);

    assertThat(world.states()).containsExactly(FIRING);
  }

  @Test
  void aWriteThatArrivesAfterTheTimeOutWithdrawsTheAlert() {
    Batch late = b.batch(STORE, write(6, null, 5, 2));
    a.does(STORE, write(5, null, 6, 1), write(5, null, 6, 3));
    world.pass(12);
    assertThat(world.states()).containsExactly(FIRING);

    world.append(STORE, late);

    assertThat(world.states()).containsExactly("write-conflict critical resolved");
  }

  @Test
  void aLaterRunMendsAForkForGood() {
    a.does(STORE, write(5, 0, 5, 1), write(5, 0, 5, 2));
    world.pass(12);

    world
        .process("array", "node1", writer -> writer.setRun("rerun"))
        .does(STORE, update(Family.ZARR), new ChunkWrite("x/0", 64L, 9, false, 0L, 5L, 8L, null));
    world.pass(30);

    assertThat(world.states()).containsExactly("write-conflict critical resolved");
  }

  @Test
  void aForkFollowsARenameOfTheStore() {
    Key moved = Key.target(STORE.host(), "/data/final.zarr");
    a.does(STORE, write(5, 0, 5, 1), write(5, 0, 5, 2));

    a.renames(STORE, moved);
    world.pass(12);

    assertThat(world.states()).containsExactly(FIRING);
    assertThat(world.alert("write-conflict").getPath()).isEqualTo(moved.path());
  }

  private static ChunkWrite write(long version, @Nullable Integer read, long produced, int wrote) {
    return new ChunkWrite("x/0", 64L, wrote, false, version, version, produced, read);
  }
}
