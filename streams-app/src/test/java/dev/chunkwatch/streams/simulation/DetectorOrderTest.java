package dev.chunkwatch.streams.simulation;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.Rule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DetectorOrderTest {
  @ParameterizedTest(name = "seed {0}")
  @ValueSource(longs = {1, 2, 3})
  void reversedAndShuffledDetectorsRaiseTheSameAlerts(long seed) {
    List<Detector> detectors = new ArrayList<>(Rules.DETECTORS);
    Map<String, List<Alert>> expected = alertChanges(seed, detectors);
    assertThat(expected.values().stream().map(changes -> changes.get(0).getKind()).distinct())
        .hasSizeGreaterThan(12);

    Collections.reverse(detectors);
    assertThat(alertChanges(seed, detectors)).isEqualTo(expected);

    Collections.shuffle(detectors, new Random(seed));
    assertThat(alertChanges(seed, detectors)).isEqualTo(expected);
  }

  /** Plays every scenario, and returns each alert's changes by its id. */
  private static Map<String, List<Alert>> alertChanges(long seed, List<Detector> detectors) {
    List<Rule> rules = new ArrayList<>(Rules.PROJECTIONS);
    rules.addAll(detectors);
    rules.addAll(Rules.PUBLISHERS);
    List<Scenario> scenarios = new ArrayList<>(List.of(Scenario.values()));
    scenarios.addAll(Collections.nCopies(10, Scenario.ANYTHING));
    try (Simulation world = Simulation.ofEngines(seed, 2, rules)) {
      return world.play(scenarios).broker.alerts.stream().collect(groupingBy(Alert::getId));
    }
  }
}
