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

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Differences;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileVersion;
import dev.chunkwatch.avro.Provenance;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.RunFailed;
import dev.chunkwatch.schemas.Key;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the monitor tells the revalidator about unwatched writes, and what it makes of repairs. */
class ProvenanceTest {
  private final ScriptedWorld world = new ScriptedWorld();

  @ParameterizedTest
  @CsvSource({"10, false", "11, true"})
  void aWriterThatFindsAnotherVersionShowsAnEditInBetween(long found, boolean unseen) {
    create(FILE);
    process()
        .does(
            FILE,
            update(Family.HDF5),
            new FileVersion(found, true),
            bytes(100, 9),
            left(20),
            new Close(true));

    assertThat(check(FILE).getUnseenWrites()).isEqualTo(unseen);
    assertThat(check(FILE).getVersions()).contains(20L);
  }

  @Test
  void aKillKeepsTheDigestsAndOnlyAWholeComparisonEndsTheDoubt() {
    create(FILE);
    world.verdict = v -> v.setDifferences(new Differences(null, List.of(7), List.of(), false));
    process().does(FILE, update(Family.HDF5), new FileVersion(10L, true), killed(9));
    assertThat(world.work(DigestPage.class))
        .flatMap(DigestPage::getChanges)
        .containsExactly(bytes(0, 100));

    world.verdict = v -> v.setDifferences(new Differences(30L, List.of(7), List.of(), false));
    assertThat(check(FILE).getUnseenWrites()).isTrue();

    Provenance after = check(FILE);
    assertThat(after.getUnseenWrites()).isFalse();
    assertThat(after.getEarlier()).isEqualTo(new Differences(30L, List.of(7), List.of(), false));
  }

  @Test
  void aDismissedWorkerExcusesNothingUnlessItsRunFails() {
    process().does(STORE, update(Family.ZARR), killed(15));
    assertThat(check(STORE).getUnseenWrites()).isFalse();

    world.append(STORE, new RunFailed("run-mc"));

    assertThat(check(STORE).getUnseenWrites()).isTrue();
  }

  @Test
  void versionsFollowARename() {
    Key draft = Key.target(null, "/scratch/draft");
    create(draft);

    process().renames(draft, FILE);

    assertThat(check(FILE).getVersions()).containsExactly(10L);
  }

  @Test
  void aLostUpdateIsMendedByAnEditOfItsChunkAndOfNoOther() {
    process()
        .does(
            STORE,
            update(Family.ZARR),
            new ChunkWrite("x/0", 64L, 1, false, 5L, 5L, 6L, null),
            exited(0));
    process()
        .does(
            STORE,
            update(Family.ZARR),
            new ChunkWrite("x/0", 64L, 2, false, 5L, 6L, 7L, null),
            exited(0));
    world.verdict = v -> v.setEdited(chunks("x/1"));
    check(STORE);
    assertThat(world.states()).containsExactly("write-conflict critical firing");

    world.verdict = v -> v.setEdited(chunks("x/0", "x/1"));
    check(STORE);

    assertThat(world.states()).containsExactly("write-conflict critical resolved");
  }

  private void create(Key file) {
    process().does(file, createFile(), bytes(0, 100), left(10), new Close(true));
  }

  private ScriptedWorld.Actor process() {
    return world.process("mc", "node1");
  }

  private static FileVersion left(long version) {
    return new FileVersion(version, false);
  }

  private Provenance check(Key target) {
    world.append(target, new Revalidate("question", null, null));
    List<RevalidationRequest> requests = world.work(RevalidationRequest.class);
    return requests.get(requests.size() - 1).getProvenance();
  }
}
