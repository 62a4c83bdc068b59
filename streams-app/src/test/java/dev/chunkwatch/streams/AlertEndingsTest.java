package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.chunks;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Forget;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.Resolve;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How alerts end, and that they do not end in any other way. */
class AlertEndingsTest {
  private static final String KIND = "missing-close";

  private final ScriptedWorld world =
      new ScriptedWorld(
          "digests.retention=5m", "history.retention=4m", "revalidate.alerted-every=30s");

  @Test
  void aSoundFileInItsPlaceResolvesItWithNobodyAsking() {
    kill("mc");
    world.pass(100);

    onDisk(Outcome.INTACT, "8 10 t", 2);
    world.pass(15);

    assertThat(world.alert(KIND).getResolution())
        .isEqualTo("The target was replaced by a sound one.");
    assertThat(world.alert(KIND).getUnrepaired()).isNull();
    assertThat(world.files.get(FILE).getBytesAtRisk()).isZero();
    int asked = world.work.size();
    world.pass(100);
    assertThat(world.work).hasSize(asked);
  }

  @Test
  void aTouchOrAnotherBadFileCostsOneCheckEachAndResolvesNothing() {
    kill("mc");
    onDisk(Outcome.INCOMPLETE, "7 10 later", 1);
    world.pass(30);
    onDisk(Outcome.DAMAGED, "8 10 t", 2);
    world.pass(30);

    assertThat(world.states()).containsExactly("missing-close critical firing");
    assertThat(world.work(RevalidationRequest.class)).hasSize(3);
  }

  @Test
  void looksBackOffToTheSettingAndDoNotRepeatACheckThatHasNoStamp() {
    world.verdict = found -> found.setOutcome(Outcome.UNVERIFIED).setStamp(null);
    world.process("mc", "node1").does(FILE, createFile(), bytes(0, 900), killed(9));
    world.pass(600);
    int looks = world.work(StampRequest.class).size();
    world.pass(300);

    assertThat(world.work(StampRequest.class)).hasSize(looks + 10);
    assertThat(world.work(RevalidationRequest.class)).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"/scratch, RESOLVED", "/, FIRING", ", FIRING"})
  void onlyItsOwnFileSystemProvesADeletion(String answering, AlertState state) {
    kill("mc");
    missing(answering);
    world.pass(200);

    assertThat(world.alert(KIND).getState()).isEqualTo(state);
    assertThat(world.alert(KIND).getUnrepaired())
        .isEqualTo(state == AlertState.RESOLVED ? Unrepaired.DELETED : null);
  }

  @Test
  void aFileThatWasNeverSeenMayBeHiddenByACacheForAMinute() {
    missing("/scratch");
    world
        .process("mc", "node1")
        .does(FILE, new Open(Family.HDF5, Access.CREATE, false, "/scratch"), killed(9));
    world.pass(55);
    assertThat(world.states()).containsExactly("missing-close critical firing");

    world.pass(30);
    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @Test
  void aQuestionNoticesADeletionAtOnceAndARerunRepairsIt() {
    kill("mc");
    missing("/scratch");
    world.append(FILE, new Settle("question", "mc", null, true, false));
    Alert deleted = world.alert(KIND);
    assertThat(deleted.getUnrepaired()).isEqualTo(Unrepaired.DELETED);

    onDisk(Outcome.INTACT, "8 10 t", 2);
    world.process("mc", "node1").does(FILE, createFile(), bytes(0, 900), new Close(true));
    world.pass(31);

    assertThat(world.alert(KIND).getUnrepaired()).isNull();
    assertThat(world.alert(KIND).getUpdatedAt()).isEqualTo(deleted.getUpdatedAt());
  }

  @ParameterizedTest
  @CsvSource({"mc,", "cleaner, DELETED"})
  void onlyTheJobItselfCanCleanUpItsLoss(String remover, Unrepaired left) {
    kill("mc");
    world.process(remover, "node1").does(FILE, new Remove());

    assertThat(world.alert(KIND).getResolution())
        .isEqualTo("Job " + remover + " deleted the target.");
    assertThat(world.alert(KIND).getUnrepaired()).isEqualTo(left);
  }

  @Test
  void aQuestionDoesNotWaitOutADeletionThatALookHasJustFound() {
    kill("mc");
    missing("/scratch");
    for (int i = 0; i < 30 && !world.files.get(FILE).getVerdict().getMissing(); i++) {
      world.pass(1);
    }
    assertThat(world.states()).containsExactly("missing-close critical firing");

    world.append(FILE, new Settle("question", "mc", null, true, false));

    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @Test
  void anUnwatchedRenameOnlyMovesIt() {
    kill("mc");
    world.stamp++;
    world.verdict =
        found ->
            found.getPath().equals(FILE.path())
                ? found
                    .setOutcome(Outcome.UNVERIFIED)
                    .setMissing(true)
                    .setMount("/scratch")
                    .setMovedTo("/scratch/aside.h5")
                : found.setOutcome(Outcome.INCOMPLETE).setIdentity("7 10 t").setContent(1L);
    world.pass(100);

    assertThat(world.states()).containsExactly("missing-close critical firing");
    assertThat(world.alert(KIND).getPath()).isEqualTo("/scratch/aside.h5");
  }

  @Test
  void closedByHandItFiresAgainOnlyForANewCause() {
    world.verdict = found -> found.setOutcome(Outcome.DAMAGED).setMismatched(chunks("x/0"));
    world.process("mc", "node1").does(FILE, createFile(), bytes(0, 900), new Close(true));
    world.pass(35);
    world.append(
        FILE, new Resolve(world.alert("content-mismatch").getId(), "ada", "we have a copy"));
    Alert closed = world.alert("content-mismatch");
    assertThat(AlertJson.tree(closed).get("resolution").asText())
        .isEqualTo("Closed by ada: we have a copy");
    assertThat(closed.getUnrepaired()).isEqualTo(Unrepaired.CLOSED_BY_HAND);

    checkAgain();
    assertThat(world.alerts()).containsExactly(closed);

    world.verdict = found -> found.setOutcome(Outcome.DAMAGED).setMismatched(chunks("x/0", "x/1"));
    checkAgain();
    assertThat(world.states())
        .containsExactly("content-mismatch critical resolved", "content-mismatch critical firing");
  }

  @Test
  void aSecondDeathIsANewCause() {
    kill("mc");
    world.append(FILE, new Resolve(world.alert(KIND).getId(), "ada", ""));
    kill("mc");

    assertThat(world.states())
        .containsExactly("missing-close critical resolved", "missing-close critical firing");
  }

  @Test
  void aFiringAlertOutlivesBothRetentionsUnchanged() {
    kill("mc");
    Alert alert = world.alert(KIND);
    int changes = world.published.size();
    world.pass(900);

    assertThat(world.published).hasSize(changes);
    assertThat(world.repeated).hasSize(15).containsOnly(alert);
    world.append(FILE, new Resolve(alert.getId(), "ada", ""));
    assertThat(world.states()).containsExactly("missing-close critical resolved");
    world.pass(450);
    assertThat(world.files.get(FILE)).isNull();
  }

  @Test
  void aKeyIsForgottenOnRequestOnlyOnceItIsSettled() {
    var writer = world.process("mc", "node1");
    writer.does(FILE, createFile(), bytes(0, 900));
    assertSurvivesForgetting(70);
    onDisk(Outcome.INCOMPLETE, "7 10 t", 1);
    writer.does(FILE, killed(9));
    assertSurvivesForgetting(70);
    world.append(FILE, new Resolve(world.alert(KIND).getId(), "ada", ""));
    assertSurvivesForgetting(0);

    world.pass(70);
    world.append(FILE, new Forget());

    assertThat(world.files.get(FILE)).isNull();
  }

  @Test
  void aTargetIsNotForgottenWhileItIsChecked() {
    world.verdict = null;
    world.process("mc", "node1").does(FILE, createFile(), bytes(0, 900), new Close(true));

    assertSurvivesForgetting(70);
  }

  @Test
  void nothingIsForgottenWhileAGateWaitsForIt() {
    var writer = world.process("mc", "node1");
    Key job = JobId.of(writer.writer).key();
    writer.tellsJob(new Touch(FILE.toString(), true));
    writer.does(FILE, createFile(), bytes(0, 900), new Close(true));
    world.pass(40);
    world.verdict = null;
    world.append(job, new Settle("gate", job.name(), null, true, false));

    assertSurvivesForgetting(70);
    world.append(job, new Forget());
    List<StampRequest> asked = world.work(StampRequest.class);
    world.append(FILE, new Stamp(asked.get(asked.size() - 1).getId(), world.stamp));

    assertThat(world.jobRecords.values()).hasAtLeastOneElementOfType(JobTarget.class);
    assertThat(world.jobStates.get(world.jobStates.size() - 1).getSettled()).isEqualTo("gate");
  }

  private void assertSurvivesForgetting(int afterSeconds) {
    world.pass(afterSeconds);
    world.append(FILE, new Forget());
    assertThat(world.files.get(FILE)).isNotNull();
  }

  @Test
  void anAlertForInformationResolvesWhenItsTargetExpires() {
    for (String job : List.of("first", "second")) {
      world.process(job, "node1").does(FILE, createFile(), bytes(0, 900), new Close(true));
    }
    world.pass(450);

    assertThat(world.states()).containsExactly("overwritten info resolved");
    assertThat(world.alert("overwritten").getResolution()).contains("only for information");
    assertThat(world.work(StampRequest.class)).isEmpty();
  }

  private void kill(String job) {
    onDisk(Outcome.INCOMPLETE, "7 10 t", 1);
    world.process(job, "node1").does(FILE, createFile(), bytes(0, 900), killed(9));
  }

  private void onDisk(Outcome outcome, String identity, long content) {
    world.stamp++;
    world.verdict =
        found ->
            found
                .setOutcome(outcome)
                .setIdentity(identity)
                .setContent(content)
                .setMount("/scratch");
  }

  private void missing(String answering) {
    world.stamp++;
    world.verdict =
        found -> found.setOutcome(Outcome.UNVERIFIED).setMissing(true).setMount(answering);
  }

  private void checkAgain() {
    world.append(FILE, new Revalidate("ask-" + world.nextOffset(), null, null));
    world.pass(3);
  }
}
