package dev.chunkwatch.streams.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.MemoryStore;
import dev.chunkwatch.streams.replay.Replayer;
import dev.chunkwatch.streams.replay.source.EventLogRecord;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.Story;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What holds of every simulation. A failure names its invariant. */
final class Invariants {
  private final Simulation world;

  /** Each alert's latest state, by the name of its script. */
  private final Map<String, List<Alert>> raised;

  Invariants(Simulation world) {
    this.world = world;
    raised =
        latest(alert -> true).stream()
            .collect(Collectors.groupingBy(alert -> alert.getJob().replaceFirst("/.*", "")));
  }

  void eachFaultRaisesItsAlertExactlyOnce() {
    Set<String> resolved = new HashSet<>();
    for (Alert alert : world.broker.alerts) {
      assertThat(resolved.contains(alert.getId()))
          .as("each fault raises its alert exactly once, and it comes back: %s", alert)
          .isFalse();
      if (alert.getState() == AlertState.RESOLVED) {
        resolved.add(alert.getId());
      }
    }
    for (Script script : world.scripts) {
      if (!script.expected.isEmpty()) {
        assertThat(raisedBy(script))
            .as("each fault raises its alert exactly once: %s", script.name)
            .containsExactlyInAnyOrderElementsOf(script.expected);
      }
    }
  }

  void noHealthyJobRaisesAny() {
    for (Script script : world.scripts) {
      if (script.expected.isEmpty()) {
        assertThat(raisedBy(script)).as("no healthy job raises any: %s", script.name).isEmpty();
      }
    }
  }

  /** Field for field, ids and times included. */
  void replayEqualsLive(ReplaySelection selection) {
    Predicate<Alert> concerned =
        selection.job() == null
            ? alert -> selection.path().equals(alert.getPath())
            : alert -> selection.job().equals(alert.getJob());
    Story story = Replayer.of(world.broker, selection);
    assertThat(story.alerts())
        .as("replay equals live: %s", selection.subject())
        .containsExactlyInAnyOrderElementsOf(latest(concerned));
    assertThat(story.alertChanges().shown())
        .as("replay equals live, in every change: %s", selection.subject())
        .containsExactlyInAnyOrderElementsOf(
            world.broker.alerts.stream().filter(concerned).toList());
    assertThat(story.notes()).as("replay misses nothing: %s", selection.subject()).isEmpty();
  }

  /** An engine that never encodes a row does the same as one that keeps none decoded. */
  void theCacheChangesNothing() {
    Engine cached = new Engine(Rules.ALL, new MemoryStore(Long.MAX_VALUE));
    Engine uncached = new Engine(Rules.ALL, new MemoryStore(0));
    for (EventLogRecord next : world.broker.records(0)) {
      assertThat(cached.apply(next.key(), next.body(), next.appended(), next.offset()))
          .as("the cache changes nothing")
          .isEqualTo(uncached.apply(next.key(), next.body(), next.appended(), next.offset()));
    }
  }

  /** A bare engine makes the same of the whole log. */
  void theEngineAgreesWithTheTopology() {
    Engine engine = new Engine(Rules.ALL, new MemoryStore());
    List<Alert> alerts = new ArrayList<>();
    for (EventLogRecord next : world.broker.records(0)) {
      for (EngineOutput output :
          engine.apply(next.key(), next.body(), next.appended(), next.offset())) {
        if (output instanceof EngineOutput.AlertChange change) {
          alerts.add(change.alert());
        }
      }
    }
    assertThat(alerts).as("the engine agrees with the topology").isEqualTo(world.broker.alerts);
  }

  /**
   * Once the alerts are closed, nothing is left but each partition's clock, and nothing is raised
   * on the way.
   */
  void stateReturnsToEmpty() {
    world.closeAlerts(latest(alert -> alert.getState() == AlertState.FIRING));
    int alerts = world.broker.alerts.size();
    world.expire();
    assertThat(world.monitors.state())
        .as("state returns to empty")
        .isNotEmpty()
        .allMatch(key -> key.startsWith("\1clock"));
    assertThat(world.broker.liveKeys()).as("state returns to empty, in topics too").isEmpty();
    assertThat(world.broker.alerts.stream().skip(alerts)).as("a quiet cluster is quiet").isEmpty();
  }

  private List<String> raisedBy(Script script) {
    return raised.getOrDefault(script.name, List.of()).stream()
        .map(alert -> Script.describe(alert.getKind(), alert.getPath(), alert.getState()))
        .toList();
  }

  private Collection<Alert> latest(Predicate<Alert> concerned) {
    Map<String, Alert> latest = new LinkedHashMap<>();
    world.broker.alerts.forEach(alert -> latest.put(alert.getId(), alert));
    return latest.values().stream().filter(concerned).toList();
  }
}
