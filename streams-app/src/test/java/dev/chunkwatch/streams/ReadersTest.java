package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.PassedOn;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.EngineOutput;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** On whose behalf targets are read, and what a refusal or a silent site agent leads to. */
class ReadersTest {
  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor ada = world.process("adas", "node1", it -> it.setUser("ada"));
  private final ScriptedWorld.Actor eve = world.process("eves", "node2", it -> it.setUser("eve"));

  @BeforeEach
  void letOnlyAdaRead() {
    world.verdict = found -> "eve".equals(lastWork().user()) ? refused(found) : found;
  }

  @Test
  void aCheckIsForTheWriterOrForWhoeverAsksAndAnOperatorsIsForTheWriter() {
    write(ada);
    world.append(FILE, new Revalidate("bobs", "bob", "login"));
    world.append(FILE, new Revalidate("operators", null, "login"));

    assertThat(readers()).containsExactly("ada@node1", "bob@login", "ada@node1");
    assertThat(world.files.get(FILE).getAnswers()).containsExactly("operators");
  }

  @Test
  void aRefusedAskLeavesTheOwnersVerdictAndAlerts() {
    ada.does(FILE, ScriptedWorld.createFile(), ScriptedWorld.bytes(0, 9), ScriptedWorld.killed(9));
    world.pass(40);
    List<Alert> before = List.copyOf(world.published);

    world.append(FILE, new Revalidate("eves", "eve", "login"));
    world.pass(40);

    assertThat(before).isNotEmpty().isEqualTo(world.published);
    assertThat(outcome()).isEqualTo(Outcome.INTACT);
    assertThat(world.files.get(FILE).getAnswers()).containsExactly(Verdicts.refusalOf("eves"));
  }

  @Test
  void aJournalThatNamesAnothersFileLeavesItHersWithItsVerdict() {
    write(ada);
    write(eve);

    assertThat(readers()).containsExactly("ada@node1", "eve@node2");
    assertThat(lastWork().body()).isInstanceOf(StampRequest.class);
    assertThat(lastWork().user()).isEqualTo("ada");
    assertThat(outcome()).isEqualTo(Outcome.INTACT);
    assertThat(world.files.get(FILE).getJob()).isEqualTo("adas");
  }

  @Test
  void aVerdictIsNotKeptIfTheRefusedWriterDidChangeTheFile() {
    write(ada);
    world.stamp++;
    write(eve);

    assertThat(readers()).containsExactly("ada@node1", "eve@node2", "ada@node1");
  }

  @Test
  void whatIsReadForAnAskerIsNeverPublishedAsThatOfAWriterWhoCannotRead() {
    eve.does(FILE, ScriptedWorld.update(Family.HDF5), ScriptedWorld.bytes(0, 9), new Close(true));

    world.append(FILE, new Revalidate("adas", "ada", "login"));

    assertThat(readers()).containsExactly("eve@node2", "ada@login");
    assertThat(outcome()).isEqualTo(Outcome.INTACT);
    assertThat(world.files.get(FILE).getJob()).isNull();
  }

  @Test
  void anotherUsersAlertOnTheFileLacksTheVerdictsDetail() {
    world.verdict =
        found -> found.setOutcome(Outcome.DAMAGED).setExplanation("Dataset secret is cut.");
    ada.does(FILE, ScriptedWorld.createFile(), ScriptedWorld.bytes(0, 9), ScriptedWorld.killed(9));
    eve.does(
        FILE,
        DecodeFailure.newBuilder()
            .setKey("x")
            .setCodec("zlib")
            .setDetail("")
            .setVersion(0)
            .setLength(0)
            .setReadAt(0)
            .build());
    world.pass(40);

    assertThat(world.alert("missing-close").getVerdictDetail()).contains("secret");
    assertThat(world.published)
        .filteredOn(alert -> "eve".equals(alert.getUser()))
        .isNotEmpty()
        .allMatch(alert -> !alert.toString().contains("secret"));
  }

  @Test
  void aSilentSiteAgentEndsTheWaitAndItsLateVerdictStillCounts() {
    world.verdict = null;
    write(ada);
    world.append(FILE, new Settle("asked", JobId.text(ada.writer), null, true, false));
    RevalidationRequest request = (RevalidationRequest) lastWork().body();
    PassedOn notice = new PassedOn(60, refused(world.intact(FILE, request)).build());

    for (int i = 0; i < 3; i++) {
      world.append(FILE, notice);
      world.pass(50);
    }
    assertThat(world.files.get(FILE).getVerdict()).isNull();
    world.pass(11);

    assertThat(outcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(world.jobStates).extracting(JobState::getSettled).contains("asked");
    world.append(FILE, world.intact(FILE, request).build());
    assertThat(outcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void withoutRoutineChecksOnlyAnAlertOrAUserHasATargetRead() {
    world.set("revalidate.routine=off");
    Key job = JobId.of(ada.writer).key();
    write(ada);
    world.append(FILE, new Settle("summary", job.name(), null, false, false));
    assertThat(world.work).isEmpty();
    assertThat(world.jobStates).extracting(JobState::getSettled).contains("summary");

    world.append(FILE, new Settle("status", job.name(), null, true, false));
    assertThat(outcome()).isEqualTo(Outcome.INTACT);

    write(ada);
    assertThat(world.files.get(FILE).getVerdict()).isNull();
    ada.does(
        FILE,
        ScriptedWorld.update(Family.HDF5),
        ScriptedWorld.bytes(0, 9),
        ScriptedWorld.killed(9));
    world.pass(5);
    assertThat(readers()).hasSize(2);
  }

  private void write(ScriptedWorld.Actor writer) {
    writer.does(
        FILE, ScriptedWorld.update(Family.HDF5), ScriptedWorld.bytes(0, 9), new Close(true));
    world.pass(40);
  }

  static Verdict.Builder refused(Verdict.Builder verdict) {
    var finding =
        new Finding("unreadable", Outcome.UNVERIFIED, null, null, null, "permission denied");
    return verdict.setOutcome(Outcome.UNVERIFIED).setFindings(List.of(finding)).setStamp(null);
  }

  private Outcome outcome() {
    return world.files.get(FILE).getVerdict().getOutcome();
  }

  private EngineOutput.RevalidatorWork lastWork() {
    return world.work.get(world.work.size() - 1);
  }

  private List<String> readers() {
    return world.work.stream()
        .filter(work -> work.body() instanceof RevalidationRequest)
        .map(work -> work.user() + "@" + work.host())
        .toList();
  }
}
