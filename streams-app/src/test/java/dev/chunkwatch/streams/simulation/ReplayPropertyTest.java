package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class ReplayPropertyTest {
  /** The seed is fixed, so that a failure belongs to the change that it shows in. */
  @Property(tries = 12, seed = "1")
  void replayDerivesTheLiveAlertsOfEveryJobAndEveryPath(
      @ForAll long seed,
      @ForAll @IntRange(min = 1, max = 4) int partitions,
      @ForAll @IntRange(min = 1, max = 3) int unruly,
      @ForAll @Size(max = 4) List<Scenario> others) {
    List<Scenario> scenarios = new ArrayList<>(others);
    scenarios.addAll(Collections.nCopies(unruly, Scenario.ANYTHING));
    try (Simulation world = Simulation.ofEngines(seed, partitions, Rules.ALL).play(scenarios)) {
      Invariants invariants = new Invariants(world);
      world.broker.index(null, key -> key.indexOf('\0') < 0).keySet().stream()
          .map(ReplaySelection::job)
          .forEach(invariants::replayEqualsLive);
      world.broker.alerts.stream()
          .map(Alert::getPath)
          .filter(Objects::nonNull)
          .distinct()
          .map(ReplaySelection::path)
          .forEach(invariants::replayEqualsLive);
    }
  }
}
