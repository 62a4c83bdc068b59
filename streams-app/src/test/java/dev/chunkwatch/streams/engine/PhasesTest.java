package dev.chunkwatch.streams.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class PhasesTest {
  private static final Key KEY = Key.target(null, "/a.h5");

  private final List<String> calls = new ArrayList<>();

  private record ScriptedDetector(AlertKind kind, Consumer<DetectorContext> action)
      implements Detector {
    @Override
    public void register(Reactions<DetectorContext> reactions) {
      reactions.of(KEY.kind()).on(String.class, (context, message) -> action.accept(context));
    }
  }

  @Test
  void aMessageGoesThroughThePhasesHoweverTheRulesAreListed() {
    Publisher publisher =
        reactions -> reactions.of(KEY.kind()).on(String.class, (c, m) -> calls.add("publisher"));
    Detector detector = new ScriptedDetector(AlertKind.SPACE_LOW, context -> calls.add("detector"));
    Projection projection =
        reactions -> reactions.of(KEY.kind()).on(String.class, (c, m) -> calls.add("projection"));

    send(new Engine(List.of(publisher, detector, projection), new MemoryStore()));

    assertThat(calls).containsExactly("projection", "detector", "publisher");
  }

  @Test
  void aDetectorSeesAnotherOnesAlertOnlyFromTheNextMessageOn() {
    Detector raising =
        new ScriptedDetector(
            AlertKind.SPACE_LOW,
            context -> context.alerts().raise("", "", AlertDraft.of(Severity.INFO)));
    Detector looking =
        new ScriptedDetector(
            AlertKind.OPEN_STORM,
            context -> calls.add("firing: " + context.hasFiring(AlertKind.SPACE_LOW)));
    Engine engine = new Engine(List.of(raising, looking), new MemoryStore());

    send(engine);
    send(engine);

    assertThat(calls).containsExactly("firing: false", "firing: true");
  }

  @Test
  void aRequestedCheckReachesProjectionsOnceAndAfterAllDetectors() {
    Projection projection =
        reactions ->
            reactions
                .of(KEY.kind())
                .on(EngineSignal.Suspicion.class, (c, m) -> calls.add("suspicion"));
    Consumer<DetectorContext> request =
        context -> {
          context.requestCheck();
          calls.add("detector");
        };

    send(
        new Engine(
            List.of(
                projection,
                new ScriptedDetector(AlertKind.SPACE_LOW, request),
                new ScriptedDetector(AlertKind.OPEN_STORM, request)),
            new MemoryStore()));

    assertThat(calls).containsExactly("detector", "detector", "suspicion");
  }

  @Test
  void twoRulesCannotShareATimer() {
    Projection rule = reactions -> reactions.of(KEY.kind()).onTimer("due", context -> {});

    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Engine(List.of(rule, rule), new MemoryStore()))
        .withMessageContaining("due");
  }

  private static void send(Engine engine) {
    engine.apply(KEY, "message", Instant.EPOCH, 0);
  }
}
