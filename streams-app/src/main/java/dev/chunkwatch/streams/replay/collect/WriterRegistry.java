package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.Excerpt;
import dev.chunkwatch.streams.replay.story.WriterLane;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** The writers of a story, and their nodes. */
final class WriterRegistry {
  static final int MAX_LANES = 256;

  private final ReplaySelection selection;
  private final Map<String, WriterLaneBuilder> writers = new LinkedHashMap<>();
  private final Map<String, HostClock> clocks = new HashMap<>();

  /** By node. */
  private final Map<String, String> hosts = new HashMap<>();

  private final Set<String> silent = new HashSet<>();

  WriterRegistry(ReplaySelection selection) {
    this.selection = selection;
  }

  /** The trail of an event's writer, which now knows that it was alive then. */
  WriterLaneBuilder register(WriterEvent<?> act) {
    WriterLaneBuilder trail =
        writers.computeIfAbsent(act.writer().getId(), id -> begin(act.writer()));
    trail.clock.learn(act);
    trail.seenAt(act.nanos());
    return trail;
  }

  /** Returns the host's name if this is news of a node that the story knows. */
  Optional<String> applyNodeChange(NodeChange change) {
    boolean news =
        change.getLost() ? silent.add(change.getNode()) : silent.remove(change.getNode());
    return Optional.ofNullable(news ? hosts.get(change.getNode()) : null);
  }

  /**
   * Every lane, taking turns among the fates. So the one missing rank comes early, among thousands
   * that wait for it.
   */
  List<WriterLane> lanesByImportance() {
    Map<List<Object>, Deque<WriterLane>> fates = new LinkedHashMap<>();
    for (WriterLaneBuilder trail : withLanes()) {
      WriterLane lane = trail.build(silent.contains(trail.writer.getNode()));
      if (lane.end() == null || !selection.isTooEarly(lane.end())) {
        List<Object> fate = List.of(lane.fate(), lane.stuck() != null, trail.touchedTarget);
        fates.computeIfAbsent(fate, unused -> new ArrayDeque<>()).add(lane);
      }
    }
    List<WriterLane> lanes = new ArrayList<>();
    while (!fates.isEmpty()) {
      fates.values().forEach(alike -> lanes.add(alike.remove()));
      fates.values().removeIf(Deque::isEmpty);
    }
    return lanes;
  }

  /** The first of them, in the order that people look for them. */
  static Excerpt<WriterLane> excerpt(List<WriterLane> byInterest) {
    Comparator<Integer> numbers = Comparator.nullsFirst(Comparator.naturalOrder());
    List<WriterLane> shown =
        byInterest.stream()
            .limit(MAX_LANES)
            .sorted(
                Comparator.comparing(
                        WriterRegistry::taskOf, Comparator.comparingInt(String::length))
                    .thenComparing(WriterRegistry::taskOf)
                    .thenComparing(lane -> lane.writer().getRank(), numbers)
                    .thenComparing(WriterLane::start))
            .toList();
    return new Excerpt<>(shown, byInterest.size() - shown.size());
  }

  /** Shells and tools are left out, but a rank that never opened anything is worth seeing. */
  private List<WriterLaneBuilder> withLanes() {
    List<WriterLaneBuilder> chosen = new ArrayList<>();
    Set<List<Object>> ranks = new HashSet<>();
    writers.values().stream().filter(trail -> trail.touchedTarget).forEach(chosen::add);
    chosen.forEach(trail -> ranks.add(rankOf(trail.writer)));
    for (WriterLaneBuilder trail : writers.values()) {
      if (selection.path() == null
          && !trail.isRunCommand
          && trail.writer.getRank() != null
          && ranks.add(rankOf(trail.writer))) {
        chosen.add(trail);
      }
    }
    return chosen;
  }

  private WriterLaneBuilder begin(Writer writer) {
    hosts.put(writer.getNode(), writer.getHost());
    String boot = writer.getHost() + " " + writer.getBootId();
    return new WriterLaneBuilder(writer, clocks.computeIfAbsent(boot, unused -> new HostClock()));
  }

  private static List<Object> rankOf(Writer writer) {
    return Arrays.asList(writer.getTask(), writer.getAttempt(), writer.getRank());
  }

  private static String taskOf(WriterLane lane) {
    return Objects.requireNonNullElse(lane.writer().getTask(), "");
  }
}
