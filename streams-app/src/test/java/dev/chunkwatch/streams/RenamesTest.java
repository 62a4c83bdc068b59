package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.chunks;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.exited;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RenamesTest {
  private static final Key DRAFT = Key.target(null, "/scratch/events.h5 draft");
  private static final Key ARCHIVED = Key.target(null, "/archive/events.h5");

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");
  private final ScriptedWorld.Actor mover = world.process("mc", "node1");
  private final ScriptedWorld.Actor stranger = world.process("other", "node1");

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAlertFollowsItsFileWhicheverKeyHearsFirst(boolean oldKeyFirst) {
    world.verdict = verdict -> verdict.setOutcome(Outcome.INCOMPLETE);
    writer.does(DRAFT, createFile(), bytes(0, 96), killed(9));
    String id = world.alert("missing-close").getId();

    List<Batch> rename = mover.renaming(DRAFT, FILE);
    world.append(oldKeyFirst ? DRAFT : FILE, rename.get(oldKeyFirst ? 0 : 1));
    world.append(oldKeyFirst ? FILE : DRAFT, rename.get(oldKeyFirst ? 1 : 0));

    Alert alert = world.alert("missing-close");
    assertThat(alert.getId()).isEqualTo(id);
    assertThat(alert.getPath()).isEqualTo(FILE.path());
    assertThat(alert.getAdvice())
        .contains("salvage /scratch/events.h5 -o /scratch/events.salvaged.h5`")
        .doesNotContain("draft");
    assertThat(world.files.get(FILE).getVerdict().getOutcome()).isEqualTo(Outcome.INCOMPLETE);

    mover.does(DRAFT, createFile(), new Close(true), new Remove());
    assertThat(world.states()).containsExactly("missing-close critical firing");
    mover.does(FILE, new Remove());
    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @ParameterizedTest(name = "closed first: {0}")
  @ValueSource(booleans = {true, false})
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aWritersEndReachesAFileThatWasRenamedAndRenamedBack(boolean closed) {
    world.verdict = verdict -> verdict.setAbsent(ScriptedWorld.chunks("x[1]"));
    writer.does(FILE, createFile(), bytes(0, 96));
    if (closed) {
      writer.does(FILE, new Close(true));
    }
    mover.renames(FILE, DRAFT);
    mover.renames(DRAFT, FILE);

    writer.does(FILE, killed(9));

    assertThat(world.states())
        .containsExactly((closed ? "incomplete-output" : "missing-close") + " critical firing");
    assertThat(world.alerts().get(0).getPath()).isEqualTo(FILE.path());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "die rename",
        "rename die",
        "die rename again",
        "rename die again",
        "rename again die",
        "die rename delete",
        "rename die delete",
        "rename delete die",
        "delete die"
      })
  void aSettleThatOvertakesARenameIsAnswered(String steps) {
    world.verdict = verdict -> verdict.setOutcome(Outcome.INCOMPLETE);
    writer.tellsJob(new Touch(DRAFT.toString(), true));
    writer.does(DRAFT, createFile(), bytes(0, 96));
    JobId job = JobId.of(writer.writer);

    world.inBacklog(
        () -> {
          for (String step : steps.split(" ", -1)) {
            switch (step) {
              case "die" -> writer.does(DRAFT, killed(9));
              case "rename" -> move(DRAFT, FILE);
              case "again" -> move(FILE, ARCHIVED);
              default -> mover.does(steps.contains("rename") ? FILE : DRAFT, new Remove());
            }
          }
          for (boolean whole : List.of(false, true)) {
            String run = writer.writer.getRun();
            world.append(
                job.key(), new Settle("whole " + whole, job.toString(), run, whole, false));
          }
        });

    assertThat(world.jobStates)
        .extracting(JobState::getSettled)
        .containsOnlyOnce("whole false", "whole true");
    if (!steps.contains("delete")) {
      Key last = steps.contains("again") ? ARCHIVED : FILE;
      assertThat(world.alert("missing-close").getPath()).isEqualTo(last.path());
      assertThat(world.files.get(last).getVerdict().getOutcome()).isEqualTo(Outcome.INCOMPLETE);
    }
  }

  private void move(Key from, Key to) {
    mover.renames(from, to);
    mover.tellsJob(new Touch(to.toString(), true));
  }

  @Test
  void aFileThatVerifiesIsNotMendedByItsRename() {
    writer.does(DRAFT, createFile(), bytes(0, 96), killed(9));
    mover.renames(DRAFT, FILE);
    world.pass(40);

    assertThat(world.states()).containsExactly("missing-close critical firing");
  }

  @Test
  void aRerunThatRenamesItsDraftAtOnceMendsIt() {
    writer.does(DRAFT, createFile(), bytes(0, 96), killed(9));
    world.pass(1);
    mover.does(DRAFT, createFile(), bytes(0, 96), new Close(true));
    mover.renames(DRAFT, FILE);
    world.pass(40);

    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @Test
  void aSoundFileRenamedOntoABrokenOneMendsIt() {
    writer.does(FILE, createFile(), bytes(0, 96), killed(9));
    mover.does(DRAFT, createFile(), bytes(0, 96), new Close(true));
    mover.renames(DRAFT, FILE);
    world.pass(40);

    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @Test
  void whatIsKnownCatchesUpWithAFileThatHasMovedOn() {
    writer.does(DRAFT, createFile(), bytes(0, 96), new Close(true));
    world.verdict = verdict -> verdict.setOutcome(Outcome.DAMAGED).setMismatched(chunks("x/0"));
    world.pass(40);
    world.work.clear();

    List<Batch> first = mover.renaming(DRAFT, FILE);
    world.append(FILE, first.get(1));
    mover.renames(FILE, ARCHIVED);
    world.append(DRAFT, first.get(0));
    world.pass(40);

    assertThat(world.alert("content-mismatch").getPath()).isEqualTo(ARCHIVED.path());
    assertThat(world.work(DigestPage.class))
        .flatMap(DigestPage::getChanges)
        .containsExactly(bytes(0, 96));
  }

  @Test
  void anAlertIsNotLostWithTheEventOfItsRename() {
    writer.does(DRAFT, createFile(), bytes(0, 96), killed(9));

    world.append(DRAFT, mover.renaming(DRAFT, FILE).get(0));
    world.pass(125);

    assertThat(world.alert("missing-close").getPath()).isEqualTo(FILE.path());
  }

  @Test
  void anAlertThatComesAfterItsFileWasDeletedResolves() {
    writer.does(DRAFT, createFile(), bytes(0, 96), killed(9));

    List<Batch> rename = mover.renaming(DRAFT, FILE);
    world.append(FILE, rename.get(1));
    mover.does(FILE, new Remove());
    world.append(DRAFT, rename.get(0));

    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFailedWritersUnwrittenDataIsFoundAtTheNewPath(boolean endIsHeardFirst) {
    world.verdict = null;
    writer.does(DRAFT, createFile(), bytes(0, 96), new Close(true));
    if (endIsHeardFirst) {
      writer.does(DRAFT, exited(1));
    }
    world.verdict = verdict -> verdict.setAbsent(chunks("tas[20:40]"));
    mover.renames(DRAFT, FILE);
    if (!endIsHeardFirst) {
      writer.does(DRAFT, exited(1));
    }

    assertThat(world.states()).containsExactly("incomplete-output critical firing");
    assertThat(world.alert("incomplete-output").getPath()).isEqualTo(FILE.path());
  }

  @Test
  void aWriterThatHoldsTheFileOpenIsFollowedToItsDeath() {
    writer.does(DRAFT, createFile(), new SwmrStart(), new DataWrite(1000L));
    mover.renames(DRAFT, FILE);
    writer.does(DRAFT, new DataWrite(24L), killed(9));

    assertThat(world.alerts()).extracting(Alert::getPath).containsOnly(FILE.path());
    assertThat(world.states())
        .containsExactlyInAnyOrder(
            "missing-close critical firing", "unflushed-swmr critical firing");
    assertThat(world.evidence("unflushed-swmr").get("unflushed_bytes").asLong()).isEqualTo(1024);
  }

  @Test
  void andItsHealthyTwinToItsClose() {
    writer.does(DRAFT, createFile(), bytes(0, 96));
    mover.renames(DRAFT, FILE);
    assertThat(world.files.get(FILE).getWriters()).isEqualTo(1);

    writer.does(DRAFT, bytes(96, 4), new Close(true), createFile(), new Close(true), exited(0));
    world.pass(40);

    assertThat(world.alerts()).isEmpty();
    assertThat(world.files.get(FILE).getBytesWritten()).isEqualTo(100);
    assertThat(world.files.get(FILE).getVerdict().getOutcome()).isEqualTo(Outcome.INTACT);
    assertThat(world.files.get(DRAFT).getVerdict().getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void aTargetThatAnotherJobRenamesIsStillTheJobs() {
    write(writer, DRAFT);
    stranger.renames(DRAFT, FILE);

    assertThat(records(JobTarget.class)).extracting(JobTarget::getTarget).contains(FILE.toString());
    assertThat(records(Displaced.class))
        .containsExactly(
            new Displaced(DRAFT.toString(), JobId.text(stranger.writer), FILE.toString()));
  }

  @Test
  void aJobLearnsThatAnotherHasReplacedItsFileButNotThatAnotherHasAddedToIt() {
    write(writer, FILE);
    stranger.does(FILE, update(Family.HDF5), bytes(96, 4), new Close(true));
    assertThat(records(Displaced.class)).isEmpty();

    write(stranger, FILE);
    assertThat(records(Displaced.class))
        .containsExactly(new Displaced(FILE.toString(), JobId.text(stranger.writer), null));

    mover.does(FILE, update(Family.HDF5), new Close(true));
    assertThat(records(Displaced.class)).isEmpty();
  }

  private static void write(ScriptedWorld.Actor actor, Key target) {
    actor.tellsJob(new Touch(target.toString(), true));
    actor.does(target, createFile(), bytes(0, 96), new Close(true));
  }

  /** Those of the writer's job. */
  private <T> List<T> records(Class<T> type) {
    return world.jobRecords.entrySet().stream()
        .filter(record -> record.getKey().startsWith(JobId.text(writer.writer)))
        .map(Map.Entry::getValue)
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }
}
