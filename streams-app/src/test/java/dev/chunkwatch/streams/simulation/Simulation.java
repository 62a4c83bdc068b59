package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Resolve;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.engine.Rule;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A cluster in which all that happens follows from one seed. */
final class Simulation implements AutoCloseable {
  /** Time-outs are short, to save ticks, but longer than a node that is fine is ever silent. */
  static final Settings SETTINGS =
      new Settings(
              Map.of(
                  "unflushed-swmr.after", "25s",
                  "close-hang.after", "25s",
                  "revalidate.after", "5s",
                  "digests.retention", "7m"))
          .spelledOut(Rules.SETTINGS);

  private static final int LATEST_START = 30_000;
  private static final int LONGEST_HICCUP = 10_000;
  private static final int SETTLING = 35_000;

  /** More than the retention, and the minute to which it is kept. */
  private static final int EXPIRY = 9 * 60_000;

  final SimulatedTime timeline = new SimulatedTime();
  final SimulatedRevalidator revalidator = new SimulatedRevalidator(this);
  final List<SimulatedNode> nodes = new ArrayList<>();
  final List<Script> scripts = new ArrayList<>();
  final Random random;
  final List<Rule> rules;
  final Outages outages;
  final SimulatedBroker broker;
  final Monitors monitors;

  private int tickMillis = 1000;

  /** With a folder for its state the real topology runs, and otherwise engines with these rules. */
  private Simulation(long seed, int partitions, List<Rule> rules, Path topologyState) {
    // Neighbouring seeds would give Random much the same first numbers.
    random = new Random(new SplittableRandom(seed).nextLong());
    this.rules = rules;
    outages = new Outages(random, partitions, topologyState != null);
    broker = new SimulatedBroker(partitions, revalidator::take);
    monitors =
        topologyState == null
            ? new EngineMonitors(this, seed)
            : new TopologyMonitor(this, topologyState);
  }

  static Simulation ofEngines(long seed, int partitions, List<Rule> rules) {
    return new Simulation(seed, partitions, rules, null);
  }

  static Simulation ofTopology(long seed, Path stateFolder) {
    return new Simulation(seed, 1, Rules.ALL, stateFolder);
  }

  List<Scenario> draw(int count) {
    return Stream.generate(() -> Scenario.draw(random)).limit(count).toList();
  }

  Script script(String title) {
    Script script = new Script(this, title + "-" + scripts.size(), random.nextInt(LATEST_START));
    scripts.add(script);
    return script;
  }

  /** Runs them side by side, until all that they cause has happened. */
  Simulation play(List<Scenario> scenarios) {
    for (int number = 0; number < 3 + scenarios.size() / 20; number++) {
      SimulatedNode node = new SimulatedNode(this, "node" + number);
      long hiccup = random.nextInt(2 * LATEST_START);
      node.cutOff(hiccup, hiccup + random.nextInt(LONGEST_HICCUP));
      nodes.add(node);
    }
    for (Scenario scenario : scenarios) {
      scenario.play(script(scenario.name().toLowerCase(Locale.ROOT)));
    }
    long end = scripts.stream().mapToLong(Script::time).max().orElse(0);
    timeline.after(random.nextInt(tickMillis), this::tick);
    timeline.runUntil(outages.after(end, SETTLING, true));
    return this;
  }

  void closeAlerts(Collection<Alert> firing) {
    firing.forEach(
        alert ->
            monitors.append(Key.parse(alert.getKey()), new Resolve(alert.getId(), "operator", "")));
    timeline.runUntil(outages.after(timeline.now(), SETTLING, true));
  }

  /** Lets the retention run out, with ticks as far apart as still counts in full. */
  void expire() {
    tickMillis = 2900;
    timeline.runUntil(outages.after(timeline.now(), EXPIRY, true));
  }

  @Override
  public void close() {
    monitors.close();
  }

  private void tick() {
    monitors.tick();
    timeline.after(tickMillis + random.nextInt(30), this::tick);
  }
}
