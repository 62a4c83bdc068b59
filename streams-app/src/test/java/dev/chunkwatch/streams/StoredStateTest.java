package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Goes on from a partition's state as release 0.1.0 (21fbfe0) stored it: one URL-encoded key and
 * Base64 value a line. Each target is named for how far it had come. The digest pages of "sending"
 * are left out for their size.
 */
class StoredStateTest {
  private ScriptedWorld world;

  @BeforeEach
  void load() throws IOException {
    Map<String, byte[]> state = new HashMap<>();
    try (InputStream in = getClass().getResourceAsStream("state-0.1.0.txt")) {
      new String(in.readAllBytes(), UTF_8)
          .lines()
          .map(line -> line.split(" ", 2))
          .forEach(
              row ->
                  state.put(URLDecoder.decode(row[0], UTF_8), Base64.getDecoder().decode(row[1])));
    }
    world =
        new ScriptedWorld(
            state,
            Instant.parse("2026-01-01T00:00:08Z"),
            498,
            "agent-lost.after=2s",
            "revalidate.after=5s");
  }

  @Test
  void aRequestThatWasOutIsAnsweredOnceAndNotRepeated() {
    Key file = target("awaiting");
    Verdict verdict =
        world
            .intact(
                file,
                RevalidationRequest.newBuilder()
                    .setId("27.0")
                    .setWholeBelow(null)
                    .setPages(1)
                    .build())
            .build();

    world.append(file, verdict);
    world.pass(10);

    assertThat(world.files.get(file).getVerdict()).isEqualTo(verdict);
    assertThat(requests(file)).isEmpty();
  }

  @Test
  void aMismatchThatAwaitedConfirmationWaitsOutItsTime() {
    Key file = target("confirming");

    world.pass(1);
    assertThat(world.states()).isEmpty();
    world.pass(1);

    assertThat(world.states()).containsExactly("content-mismatch critical firing");
    assertThat(world.files.get(file).getAnswers()).containsExactly("ask-1");
    assertThat(requests(file)).isEmpty();
  }

  @Test
  void digestsThatWereGoingOutAreNotSentAgain() {
    Key file = target("sending");

    world.pass(1);

    assertThat(requests(file))
        .extracting(RevalidationRequest::getId, RevalidationRequest::getPages)
        .containsExactly(tuple("497.0", 233L));
    assertThat(world.files.get(file).getAnswers()).containsExactly("ask-2");
  }

  @Test
  void aTargetThatWasNotYetQuietIsCheckedWithItsDigests() {
    world.pass(4);
    assertThat(requests(target("quiet"))).isEmpty();
    world.pass(1);

    assertThat(requests(target("quiet")))
        .extracting(RevalidationRequest::getPages)
        .containsExactly(1L);
    assertThat(world.work(DigestPage.class))
        .flatMap(DigestPage::getChanges)
        .containsOnly(ScriptedWorld.bytes(0, 100));
  }

  @Test
  void anAcceptedVerdictStillHolds() {
    Key file = target("killed");

    world.append(file, new Settle("question", "killed", null, false, false));

    assertThat(requests(file)).isEmpty();
    assertThat(world.jobStates).extracting(JobState::getSettled).containsExactly("question");
  }

  @Test
  void aRerunResolvesAnAlertUnderItsOldId() {
    world
        .process("rerun", "node3")
        .does(target("killed"), createFile(), bytes(0, 9), new Close(true));
    world.pass(6);

    assertThat(world.alerts())
        .filteredOn(AlertKind.MISSING_CLOSE::matches)
        .extracting(Alert::getId, Alert::getState)
        .containsExactly(tuple("fac42323a04780edb2c6", AlertState.RESOLVED));
  }

  @Test
  void theDigestsOfAFileWithASilentWriterAreNotCompared() {
    world.append(target("silent"), new Revalidate("ask-3", null, null));

    assertThat(requests(target("silent")))
        .extracting(RevalidationRequest::getPages)
        .containsExactly(0L);
  }

  @Test
  void aJobStillExpectsItsFiles() {
    world.process("expecting", "node1").tellsJob(new RunEnd(0));

    assertThat(world.work(CensusRequest.class))
        .extracting(CensusRequest::getGlob)
        .containsExactly("/scratch/out/*.nc");
  }

  @Test
  void aRowIsMigratedOnlyOnce() {
    Key file = target("killed");

    world.append(file, new Revalidate("ask-3", null, null));
    world.append(file, new Settle("question", "killed", null, false, false));

    assertThat(world.files.get(file).getVerdict().getOutcome()).isEqualTo(Outcome.INTACT);
    assertThat(new String(world.store.get(file + "\0"), UTF_8)).doesNotContain("verdictChanges");
  }

  private static Key target(String name) {
    return Key.target(null, "/scratch/" + name + ".h5");
  }

  private List<RevalidationRequest> requests(Key file) {
    return world.work.stream()
        .filter(work -> work.key().equals(file) && work.body() instanceof RevalidationRequest)
        .map(work -> (RevalidationRequest) work.body())
        .toList();
  }
}
