package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A verdict must hold now, cover the whole target, and not rest on a cached "no such file". */
class FreshVerdictsTest {
  private final ScriptedWorld world = new ScriptedWorld();

  @Test
  void anUnchangedTargetSettlesOnItsStampAlone() {
    write(FILE);
    world.work.clear();

    ask("question");

    assertThat(settled()).contains("question");
    assertThat(world.work)
        .extracting(EngineOutput.RevalidatorWork::body)
        .singleElement()
        .isInstanceOf(StampRequest.class);
  }

  @Test
  void anotherStampWithdrawsTheVerdictUntilAWholeCheckIsIn() {
    write(FILE);
    world.verdict = null;

    ask("question");
    assertThat(settled()).doesNotContain("question");
    world.append(FILE, new Stamp(last(StampRequest.class).getId(), 99L));

    assertThat(settled()).doesNotContain("question");
    assertThat(verdict(FILE)).isNull();
    RevalidationRequest request = last(RevalidationRequest.class);
    assertThat(request.getWholeBelow()).isNull();
    world.append(FILE, world.intact(FILE, request).setOutcome(Outcome.DAMAGED).build());
    assertThat(settled()).contains("question");
    assertThat(verdict(FILE).getOutcome()).isEqualTo(Outcome.DAMAGED);
  }

  @Test
  void aLookCountsOnlyForTheQuestionsBeforeIt() {
    world.verdict = null;
    write(FILE);
    ask("first");
    ask("second");

    world.append(FILE, world.intact(FILE, last(RevalidationRequest.class)).build());
    ask("third");
    assertThat(settled()).contains("first").doesNotContain("second");

    world.append(FILE, new Stamp(last(StampRequest.class).getId(), world.stamp));
    assertThat(settled()).contains("second").doesNotContain("third");
  }

  @Test
  void aVerdictWithoutAStampIsCheckedAgainOnce() {
    world.verdict = v -> v.setStamp(null);
    write(FILE);

    ask("question");

    assertThat(settled()).contains("question");
    assertThat(world.work(RevalidationRequest.class)).hasSize(2);
  }

  @Test
  void aSampleIsFinishedInTheBackgroundAndHoldsUpNoSummary() {
    sample();
    RevalidationRequest rest = last(RevalidationRequest.class);
    assertThat(rest.getBackground()).isTrue();
    assertThat(rest.getWholeBelow()).isNull();
    world.append(Key.job("mc"), new Settle("summary", "mc", null, false, false));
    assertThat(settled()).contains("summary");

    world.append(FILE, world.intact(FILE, rest).build());
    world.pass(100);

    assertThat(verdict(FILE).getSampled()).isFalse();
    assertThat(world.work(RevalidationRequest.class)).hasSize(2);
  }

  @Test
  void aUserDoesNotWaitInTheBackgroundLane() {
    sample();

    ask("question");

    assertThat(last(RevalidationRequest.class).getBackground()).isFalse();
    assertThat(settled()).doesNotContain("question");
  }

  @Test
  void aFileThatACacheHidGetsItsVerdictAndTheGateWaitsForIt() {
    hide();
    write(FILE);
    ask("question");
    world.pass(45);
    assertThat(verdict(FILE).getMissing()).isTrue();
    assertThat(settled()).doesNotContain("question");

    world.verdict = v -> v;
    world.stamp++;
    world.pass(15);

    assertThat(verdict(FILE).getOutcome()).isEqualTo(Outcome.INTACT);
    assertThat(settled()).contains("question");
  }

  @Test
  void theSearchForAMissingFileEndsButAQuestionLooksAgain() {
    hide();
    write(FILE);
    ask("first");
    world.pass(80);
    assertThat(settled()).contains("first");
    world.pass(200);
    world.work.clear();
    world.verdict = v -> v;
    world.stamp++;
    world.pass(200);
    assertThat(world.work).isEmpty();

    ask("second");

    assertThat(verdict(FILE).getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void nobodyWaitsForAFileThatNoCacheCanHide() {
    write(FILE);
    hide();
    write(Key.target("node1", "/tmp/local.h5"));

    ask("question");

    assertThat(settled()).contains("question");
    assertThat(verdict(FILE).getMissing()).isTrue();
  }

  private void hide() {
    world.stamp++;
    world.verdict = v -> v.setOutcome(Outcome.UNVERIFIED).setMissing(true);
  }

  private void sample() {
    world.verdict = null;
    write(FILE);
    world.append(
        FILE, world.intact(FILE, last(RevalidationRequest.class)).setSampled(true).build());
  }

  private void write(Key target) {
    ScriptedWorld.Actor process = world.process("mc", "node1");
    process.tellsJob(
        new WriterStart(), new RunStart(null, List.of(), null), new Touch(target.toString(), true));
    process.does(target, createFile(), bytes(0, 100), new Close(true));
    process.tellsJob(new RunEnd(0));
  }

  private void ask(String id) {
    world.append(Key.job("mc"), new Settle(id, "mc", null, true, false));
  }

  private List<String> settled() {
    return world.jobStates.stream().map(JobState::getSettled).toList();
  }

  private Verdict verdict(Key target) {
    return world.files.get(target).getVerdict();
  }

  private <T> T last(Class<T> type) {
    List<T> all = world.work(type);
    return all.get(all.size() - 1);
  }
}
