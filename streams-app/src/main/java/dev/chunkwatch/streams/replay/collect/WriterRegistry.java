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

/** The writers that a story has met, and the state of their nodes. */
final class WriterRegistry {
  static final int MAX_LANES = 256;

  private final ReplaySelection selection;
  private final Map<String, WriterLaneBuilder> writers = new LinkedHashMap<>();
  private final Map<String, HostClock> clocks = new HashMap<>();

  /** Each node's host name. */
  private final Map<String, String> hosts = new HashMap<>();

  private final Set<String> silentNodes = new HashSet<>();

  WriterRegistry(ReplaySelection selection) {
    this.selection = selection;
  }

  /** Notes that an event's writer was alive at its time, and returns the builder of its lane. */
  WriterLaneBuilder register(WriterEvent<?> event) {
    WriterLaneBuilder builder =
        writers.computeIfAbsent(event.writer().getId(), id -> begin(event.writer()));
    builder.clock.learn(event);
    builder.seenAt(event.nanos());
    return builder;
  }

  /** Returns the host's name if the node is in the story and its state has changed. */
  Optional<String> applyNodeChange(NodeChange change) {
    boolean changed =
        change.getLost() ? silentNodes.add(change.getNode()) : silentNodes.remove(change.getNode());
    return Optional.ofNullable(changed ? hosts.get(change.getNode()) : null);
  }

  /**
   * Every lane, taking one from each kind of ending in turn. So one missing rank comes early, even
   * if thousands of others wait for it.
   */
  List<WriterLane> lanesByImportance() {
    Map<List<Object>, Deque<WriterLane>> fates = new LinkedHashMap<>();
    for (WriterLaneBuilder builder : withLanes()) {
      WriterLane lane = builder.build(silentNodes.contains(builder.writer.getNode()));
      if (lane.end() == null || !selection.isTooEarly(lane.end())) {
        List<Object> fate = List.of(lane.fate(), lane.stuck() != null, builder.touchedTarget);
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

  /** The most important lanes, sorted by task, rank and start. */
  static Excerpt<WriterLane> excerpt(List<WriterLane> byImportance) {
    Comparator<Integer> numbers = Comparator.nullsFirst(Comparator.naturalOrder());
    List<WriterLane> shown =
        byImportance.stream()
            .limit(MAX_LANES)
            .sorted(
                Comparator.comparing(
                        WriterRegistry::taskOf, Comparator.comparingInt(String::length))
                    .thenComparing(WriterRegistry::taskOf)
                    .thenComparing(lane -> lane.writer().getRank(), numbers)
                    .thenComparing(WriterLane::start))
            .toList();
    return new Excerpt<>(shown, byImportance.size() - shown.size());
  }

  /** The writers that touched a target, and one process for each rank that touched none. */
  private List<WriterLaneBuilder> withLanes() {
    List<WriterLaneBuilder> chosen = new ArrayList<>();
    Set<List<Object>> ranks = new HashSet<>();
    writers.values().stream().filter(builder -> builder.touchedTarget).forEach(chosen::add);
    chosen.forEach(builder -> ranks.add(rankOf(builder.writer)));
    for (WriterLaneBuilder builder : writers.values()) {
      if (selection.path() == null
          && !builder.isRunCommand
          && builder.writer.getRank() != null
          && ranks.add(rankOf(builder.writer))) {
        chosen.add(builder);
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
