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

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Resolve;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RevalidationTest {
  private static final Key JOB = Key.job("mc");

  private static final int MANY = 20_000;

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");

  @Test
  void aTargetIsCheckedOnceWhenItsWritersHaveFinishedAndItIsQuiet() {
    writer.does(STORE, update(Family.ZARR));
    for (int i = 0; i < 100; i++) {
      writer.does(STORE, new ChunkWrite("x/" + i, 64L, i, false, 0L, 1L, 5L + i, null));
      world.pass(i % 2 * 40);
    }
    writer.does(STORE, exited(0));
    world.pass(29);
    assertThat(world.work).isEmpty();

    world.pass(100);

    RevalidationRequest request = world.work(RevalidationRequest.class).get(0);
    assertThat(world.work).hasSize(1 + (int) request.getPages());
    assertThat(request.getWholeBelow()).isEqualTo(4L << 30);
    assertThat(world.work(DigestPage.class))
        .hasSize(1)
        .flatMap(DigestPage::getChanges)
        .hasSize(100);
    assertThat(world.files.get(STORE).getVerdict().getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void aFileThatIsOpenedAndClosedInOneBatchCostsNoFurtherRecordUntilItsCheck() {
    long before = world.nextOffset();

    world.append(FILE, writer.batch(FILE, createFile(), bytes(0, 9), new Close(true)));

    assertThat(world.nextOffset()).isEqualTo(before + 1);
  }

  @Test
  void writersThatTakeTurnsEachFillPagesOfTheirOwn() {
    ScriptedWorld.Actor other = world.process("mc", "node2");
    List.of(writer, other).forEach(each -> each.does(STORE, update(Family.ZARR)));
    for (int i = 0; i < 200; i++) {
      (i % 2 == 0 ? writer : other).does(STORE, chunk("x/", i));
    }
    List.of(writer, other).forEach(each -> each.does(STORE, exited(0)));
    world.pass(31);

    assertThat(world.work(DigestPage.class)).hasSize(2);
    assertThat(digestsSent()).filteredOn(digest -> digest % 2 == 1).hasSize(100).isSorted();
  }

  @Test
  void manyDigestsGoOutOverSeveralTicksAndTheRequestLast() {
    writeManyChunks();
    assertThat(world.work(RevalidationRequest.class)).isEmpty();

    world.pass(5);

    assertThat(digestsSent()).isEqualTo(IntStream.range(0, MANY).boxed().toList());
    assertThat(world.work.get(world.work.size() - 1).body())
        .extracting(request -> ((RevalidationRequest) request).getPages())
        .isEqualTo((long) world.work(DigestPage.class).size());
  }

  @Test
  void aWriteWhileDigestsGoOutHasThemAllSentAgain() {
    writeManyChunks();
    world.work.clear();

    world.process("mc", "node1").does(STORE, update(Family.ZARR), chunk("x/", MANY), exited(0));
    world.pass(40);

    assertThat(digestsSent()).hasSize(MANY + 1).doesNotHaveDuplicates();
    assertThat(world.work(RevalidationRequest.class))
        .extracting(RevalidationRequest::getPages)
        .containsExactly((long) world.work(DigestPage.class).size());
  }

  @Test
  void aDropWhileDigestsGoOutDisownsThoseThatWent() {
    writeManyChunks();

    writer.does(STORE, new Drop(1L, "the spool was full"));
    world.pass(5);

    assertThat(world.work(RevalidationRequest.class))
        .extracting(RevalidationRequest::getPages)
        .containsOnly(0L);
  }

  @ParameterizedTest
  @CsvSource({"1, 20000", "2, 0"})
  void aRenameHandsOverAllDigestsOrNone(int times, int handedOver) {
    for (int i = 0; i < times; i++) {
      world.work.clear();
      writeManyChunks();
    }
    world.work.clear();

    writer.renames(STORE, FILE);
    world.pass(40);

    assertThat(world.work).extracting(EngineOutput.RevalidatorWork::key).containsOnly(FILE);
    assertThat(digestsSent()).hasSize(handedOver);
  }

  /** Of 20 MB, and returns once the first of their digests have gone out. */
  private void writeManyChunks() {
    writer.does(STORE, update(Family.ZARR));
    String folder = "x".repeat(1000) + "/";
    for (int first = 0; first < MANY; first += 100) {
      writer.does(
          STORE, IntStream.range(first, first + 100).mapToObj(i -> chunk(folder, i)).toArray());
    }
    writer.does(STORE, exited(0));
    world.pass(30);
    assertThat(digestsSent()).hasSizeBetween(1, MANY / 2);
  }

  private static ChunkWrite chunk(String folder, int number) {
    return new ChunkWrite(folder + number, 64L, number, false, 0L, 1L, 5L + number, null);
  }

  private List<Integer> digestsSent() {
    return world.work(DigestPage.class).stream()
        .flatMap(page -> page.getChanges().stream())
        .map(change -> ((ChunkWrite) change).getDigest())
        .toList();
  }

  @Test
  void theDigestsOfASilentNodeAreSetAsideUntilItIsBack() {
    writer.does(FILE, ScriptedWorld.createFile(), bytes(0, 100));
    writer.does(STORE, update(Family.ZARR), new ChunkWrite("x/0", 64L, 7, false, 0L, 1L, 5L, null));
    world.silence("node1");
    world.pass(31);
    assertThat(world.work(RevalidationRequest.class)).hasSize(2);
    assertThat(world.work(DigestPage.class)).isEmpty();

    writer.does(FILE, bytes(100, 100));
    world.beat("node1", true);
    writer.does(FILE, new Close(true));
    writer.does(STORE, exited(0));
    world.pass(31);

    assertThat(world.work(DigestPage.class)).flatMap(DigestPage::getChanges).hasSize(3);
  }

  @Test
  void theEndOfAJobSparesTheWaitButTheEndOfAnArrayTaskDoesNot() {
    ScriptedWorld.Actor task = world.process("array", "node1", w -> w.setTask("3"));
    write(task, STORE);
    assertThat(world.work(RevalidationRequest.class)).isEmpty();

    write(writer, FILE);
    assertThat(world.work(RevalidationRequest.class)).hasSize(1);
  }

  @Test
  void aJobSettlesOnlyWithAWholeVerdictThatStillHolds() {
    world.verdict = v -> v.setSampled(true);
    write(writer, FILE);
    world.verdict = null;

    world.append(JOB, new Settle("question", "mc", null, true, false));
    Verdict overtaken = world.intact(FILE, lastRequest()).build();
    writer.does(FILE, update(Family.HDF5), bytes(0, 9), new Close(true));
    world.append(FILE, overtaken);
    assertThat(world.jobStates).extracting(JobState::getSettled).doesNotContain("question");
    assertThat(world.files.get(FILE).getVerdict()).isNull();

    assertThat(lastRequest().getWholeBelow()).isNull();
    world.append(FILE, world.intact(FILE, lastRequest()).build());
    assertThat(world.jobStates).extracting(JobState::getSettled).contains("question");
  }

  @Test
  void aTargetThatKeepsChangingIsUnverifiedInTheEnd() {
    world.verdict =
        v -> v.setChanged(true).setOutcome(Outcome.DAMAGED).setUndecodable(chunks("x/0"));

    world.append(FILE, new Revalidate("question", null, null));

    assertThat(world.work(RevalidationRequest.class)).hasSize(3);
    assertThat(world.files.get(FILE).getAnswers()).containsExactly("question");
    assertThat(world.files.get(FILE).getVerdict().getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(world.states()).isEmpty();
  }

  @Test
  void aMismatchWaitsForAWriteThatIsStillOnItsWay() {
    world.verdict = v -> v.setOutcome(Outcome.DAMAGED).setMismatched(chunks("x/0"));
    write(writer, FILE);
    world.verdict = v -> v;

    world.pass(1);
    world.process("next", "node2").does(FILE, update(Family.HDF5), bytes(0, 9), new Close(true));
    world.pass(60);

    assertThat(world.states()).isEmpty();
    assertThat(world.files.get(FILE).getVerdict().getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void aMismatchThatNoWriteExplainsIsAnAlert() {
    world.verdict = v -> v.setOutcome(Outcome.DAMAGED).setMismatched(chunks("x/0"));
    write(writer, FILE);

    world.pass(3);

    assertThat(world.states()).containsExactly("content-mismatch critical firing");
  }

  @Test
  void aRenameHandsOverItsDigestsAndDiscardsThoseItReplaces() {
    Key draft = Key.target(null, "/scratch/draft");
    writer.does(FILE, createFile(), bytes(0, 111), new Close(true));
    writer.does(draft, createFile(), bytes(0, 222), new Close(true));

    writer.renames(draft, FILE);
    writer.does(FILE, update(Family.HDF5), bytes(222, 1), new Close(true));
    world.pass(30);

    assertThat(world.work).extracting(EngineOutput.RevalidatorWork::key).containsOnly(FILE);
    assertThat(world.work(DigestPage.class))
        .flatMap(DigestPage::getChanges)
        .containsExactly(bytes(0, 222), bytes(222, 1));
    assertThat(world.files.get(draft).getRemoved()).isTrue();
  }

  @Test
  void aFileRenamedUnderItsWriterHasNoDigestsToTrust() {
    writer.does(STORE, createFile(), bytes(0, 96));

    world.process("mc", "node1").renames(STORE, FILE);
    writer.does(STORE, new Close(true));
    world.pass(30);

    assertThat(world.work(RevalidationRequest.class)).hasSize(1);
    assertThat(world.work(DigestPage.class)).isEmpty();
  }

  @Test
  void allIsForgottenOnceNoAlertFires() {
    world.set("digests.retention=1m");
    write(writer, FILE);
    writer.does(STORE, update(Family.ZARR), new ChunkOpen("x/0"), killed(9));
    world.silence("node1");

    world.pass(300);
    world.append(STORE, new Resolve(world.alert("missing-close").getId(), "ada", ""));
    world.pass(300);

    assertThat(world.store.keys()).noneMatch(key -> key.contains(":"));
    assertThat(world.files.values()).containsOnlyNulls();
  }

  private static void write(ScriptedWorld.Actor process, Key target) {
    process.tellsJob(
        new WriterStart(), new RunStart(null, List.of(), null), new Touch(target.toString(), true));
    process.does(target, createFile(), bytes(0, 100), new Close(true));
    process.tellsJob(new RunEnd(0));
  }

  private RevalidationRequest lastRequest() {
    List<RevalidationRequest> requests = world.work(RevalidationRequest.class);
    return requests.get(requests.size() - 1);
  }
}
