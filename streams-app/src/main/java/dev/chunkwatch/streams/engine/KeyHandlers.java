package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Batch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/** All that rules have registered for one kind of key. */
final class KeyHandlers {
  /** By the class of a message or of an event's body, or by a timer's name. */
  final Map<Object, Phases> byTrigger = new HashMap<>();

  /** By the table's name. */
  final Map<String, FollowingTable<?>> following = new LinkedHashMap<>();

  final List<BiPredicate<ProjectionContext, Batch>> conditions = new ArrayList<>();
  final List<BiPredicate<ProjectionContext, WriterEvent<?>>> diversions = new ArrayList<>();

  interface Handler {
    void handle(KeyTransaction transaction, Object message);
  }

  record Phases(List<Handler> projections, List<Handler> detectors, List<Handler> publishers) {
    Phases() {
      this(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    }
  }

  boolean admits(ProjectionContext context, Batch batch) {
    return conditions.stream().allMatch(condition -> condition.test(context, batch));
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
