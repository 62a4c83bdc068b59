package dev.chunkwatch.streams.simulation;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Attempt;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.detector.missingclose.MissingCloseDetector;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.projection.Expiry;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the seeds that {@code -Dseeds} names: one, or a range such as {@code 0-99999}. */
class SimulationTest {
  private static final String DEFAULT_SEEDS = "1-200";
  private static final String COMMAND =
      "./mvnw -Dquick -pl streams-app -am test -Dtest='SimulationTest#every*' -Dseeds=";

  private static final int JOBS = 8;
  private static final int CROWD = 2000;
  private static final int REPLAYS = 2;

  @TempDir private Path folder;

  private static final class AlertsOnEveryFlush implements Detector {
    @Override
    public AlertKind kind() {
      return AlertKind.SPACE_LOW;
    }

    @Override
    public void register(Reactions<DetectorContext> reactions) {
      reactions
          .of(Key.Kind.TARGET)
          .onEvent(
              Flush.class,
              (context, event) ->
                  context
                      .alerts()
                      .raise("", "", AlertDraft.of(Severity.WARNING).about(event.writer())));
    }
  }

  @Test
  void everySeedKeepsTheInvariants() {
    String[] range = System.getProperty("seeds", DEFAULT_SEEDS).split("-", 2);
    LongStream.rangeClosed(Long.parseLong(range[0]), Long.parseLong(range[range.length - 1]))
        .parallel()
        .forEach(seed -> check(seed, Rules.ALL));
  }

  static Stream<Arguments> brokenRules() {
    Rule falseAlarms = new AlertsOnEveryFlush();
    Projection unknownToReplay =
        reactions ->
            reactions
                .of(Key.Kind.TARGET)
                .onEvent(
                    WriterEnd.class,
                    (context, event) ->
                        context.alertNotes().setAttempt(new Attempt(event.writer().getRun(), 7)));
    return Stream.of(
        Arguments.of(
            "each fault raises its alert exactly once", without(MissingCloseDetector.class)),
        Arguments.of("no healthy job raises any", with(falseAlarms)),
        Arguments.of("replay equals live", with(unknownToReplay)),
        Arguments.of("state returns to empty", without(Expiry.class)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("brokenRules")
  void anInvariantFailsWhenARuleIsBroken(String invariant, List<Rule> rules) {
    assertThatThrownBy(() -> LongStream.range(10, 40).forEach(seed -> check(seed, rules)))
        .hasMessageContaining(invariant)
        .hasMessageContaining(COMMAND);
  }

  /** Of every thousand seeds, the first is a crowd and the next two run the topology. */
  void check(long seed, List<Rule> rules) {
    boolean crowd = seed % 1000 == 0;
    boolean topology = !crowd && seed % 1000 <= 2;
    try (Simulation world =
        topology
            ? Simulation.ofTopology(seed, folder.resolve("seed-" + seed))
            : Simulation.ofEngines(seed, crowd ? 12 : 1 + (int) (seed % 4), rules)) {
      Invariants invariants = new Invariants(world.play(world.draw(crowd ? CROWD : JOBS)));
      invariants.noHealthyJobRaisesAny();
      invariants.eachFaultRaisesItsAlertExactlyOnce();
      world.scripts.stream()
          .limit(REPLAYS)
          .forEach(script -> invariants.replayEqualsLive(ReplaySelection.job(script.name)));
      if (topology) {
        invariants.theEngineAgreesWithTheTopology();
      }
      if (seed % 8 == 4) {
        invariants.theCacheChangesNothing();
      }
      invariants.stateReturnsToEmpty();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "Seed %d fails; repeat it with%n%s%d%n%s".formatted(seed, COMMAND, seed, e), e);
    }
  }

  private static List<Rule> with(Rule extra) {
    return Stream.concat(Rules.ALL.stream(), Stream.of(extra)).toList();
  }

  private static List<Rule> without(Class<? extends Rule> type) {
    return Rules.ALL.stream().filter(rule -> !type.isInstance(rule)).toList();
  }
}
