package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Batch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;

/** All that rules have registered for one kind of key. */
final class KeyHandlers {
  /** By the class of a message or of an event's body, or by a timer's name. */
  final Map<Object, Phases> byTrigger = new HashMap<>();

  /** The names of the timers that are not time-outs. */
  final Set<String> chores = new HashSet<>();

  /** By the table's name. */
  final Map<String, FollowingTable<?>> following = new LinkedHashMap<>();

  final List<BiPredicate<ProjectionContext, Batch>> conditions = new ArrayList<>();
  final List<BiPredicate<ProjectionContext, WriterEvent<?>>> diversions = new ArrayList<>();

  /** Each detector makes a context of its own; the other phases share one each. */
  record Phases(
      List<BiConsumer<ProjectionContext, Object>> projections,
      List<BiConsumer<KeyTransaction, Object>> detectors,
      List<BiConsumer<PublisherContext, Object>> publishers) {
    Phases() {
      this(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    }
  }

  boolean admits(ProjectionContext context, Batch batch) {
    for (var condition : conditions) {
      if (!condition.test(context, batch)) {
        return false;
      }
    }
    return true;
  }

  boolean diverts(ProjectionContext context, WriterEvent<?> event) {
    for (var diversion : diversions) {
      if (diversion.test(context, event)) {
        return true;
      }
    }
    return false;
  }
}
