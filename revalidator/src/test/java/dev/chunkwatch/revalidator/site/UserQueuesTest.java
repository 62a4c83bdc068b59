package dev.chunkwatch.revalidator.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.PassedOn;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.queue.RequestDispatcher;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each child is a shell script, as its user could make it behave. */
class UserQueuesTest {
  private static final Key KEY = Key.target(null, "/scratch/a.h5");
  private static final Duration SHORT = Duration.ofMillis(300);
  private static final Duration NEVER = Duration.ofHours(1);

  private final List<Verdict> verdicts = new CopyOnWriteArrayList<>();
  private final List<Process> children = new CopyOnWriteArrayList<>();
  private UserQueues queues;
  @TempDir Path folder;

  @AfterEach
  void stop() {
    queues.close();
    await().until(() -> children.stream().noneMatch(Process::isAlive));
  }

  @Test
  void childrenThatHangHoldUpNobodyElse() throws IOException {
    say("ada", KEY, verdict("adas", KEY));
    start(NEVER);

    for (String user : List.of("eve", "mal", "trudy", "ada")) {
      submit(user);
    }

    await().until(() -> !verdicts.isEmpty());
    assertThat(verdicts).extracting(Verdict::getRequest).containsExactly("adas");
  }

  @Test
  void aSilentChildIsKilledAndItsRequestIsUnverified() {
    start(SHORT);

    submit("eve");

    await().until(() -> !verdicts.isEmpty() && !children.get(0).isAlive());
    assertThat(verdicts.get(0).getExplanation()).contains("node1", "stopped, or hangs");
  }

  @Test
  void aChildCanAnswerOnlyItsOwnRequestAndOnlyWithinBounds() throws IOException {
    Key other = Key.target(null, "/scratch/other.h5");
    say("eve", KEY, verdict("adas", KEY));
    say("eve", other, verdict("eves", other));
    say("eve", KEY, verdict("eves", other));
    say("eve", KEY, new Revalidate("eves", null, null));
    say(
        "eve",
        KEY,
        Verdict.newBuilder(verdict("eves", KEY)).setExplanation("x".repeat(1 << 20)).build());
    start(NEVER);

    submit("ada");
    submit("eve");

    await().until(() -> !verdicts.isEmpty());
    assertThat(verdicts).singleElement().extracting(Verdict::getRequest).isEqualTo("eves");
    assertThat(verdicts.get(0).getExplanation()).contains("no usable answer");
  }

  @Test
  void aChildsVerdictOnWhatItsUserCannotOpenIsNotBelieved() throws IOException {
    say("eve", KEY, verdict("eves", KEY));
    start(NEVER);

    submit("eve");

    await().until(() -> !verdicts.isEmpty());
    assertThat(verdicts.get(0).getOutcome()).isEqualTo(Outcome.UNVERIFIED);
  }

  @Test
  void aDenialNamesTheUserTheCauseAndTheRemedy() throws IOException {
    say(
        "eve",
        KEY,
        VerdictConverter.unverified(
            "eves",
            KEY.path(),
            FindingKind.UNREADABLE,
            "node1 cannot reach it: permission denied"));
    start(NEVER);

    submit("eve");

    await().until(() -> !verdicts.isEmpty());
    assertThat(verdicts.get(0).getExplanation())
        .contains("user eve", "newgrp")
        .endsWith("chunkwatch verify " + KEY.path());
  }

  private void start(Duration silence) {
    Child.Starter starter =
        new Child.Starter() {
          @Override
          public Process start(String user) throws IOException {
            String script = "[ ! -e \"$0\" ] || cat \"$0\"; exec sleep 600";
            Process child =
                new ProcessBuilder("sh", "-c", script, folder.resolve(user).toString()).start();
            children.add(child);
            return child;
          }

          @Override
          public boolean isOpenTo(String user, String path) {
            return user.equals("ada");
          }
        };
    RequestDispatcher.AnswerSink sink =
        (key, answer, whenSent) -> {
          if (!(answer.getBody() instanceof PassedOn)) {
            verdicts.add((Verdict) answer.getBody());
          }
        };
    queues = new UserQueues("node1", starter, sink, new UserQueues.Times(SHORT, silence, NEVER));
  }

  private void submit(String user) {
    var request =
        new Request(
            RevalidatorFixtures.request(user + "s", null, 0, null), user, "node1", KEY.toString());
    queues.submit(this, KEY, request, RevalidatorFixtures.pages(), () -> {});
  }

  private void say(String user, Key key, Object answer) throws IOException {
    try (var out =
        new DataOutputStream(
            Files.newOutputStream(
                folder.resolve(user), StandardOpenOption.CREATE, StandardOpenOption.APPEND))) {
      Frames.write(
          out,
          key.toString().getBytes(StandardCharsets.UTF_8),
          AvroCodec.EVENTS.encode(new Envelope(answer)));
    }
  }

  private static Verdict verdict(String id, Key key) {
    return Verdict.newBuilder()
        .setRequest(id)
        .setPath(key.path())
        .setFormat("hdf5")
        .setOutcome(Outcome.INTACT)
        .setCheckedAt(Instant.EPOCH)
        .build();
  }
}
