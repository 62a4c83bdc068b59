package dev.chunkwatch.streams.replay;

import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.replay.source.EventLogRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Lets a replay take verdicts although it lacks a target's earlier records, which may be another
 * user's. A request's id is its offset and a count, and that count is then lower than it was live.
 */
final class RequestNumbers {
  /** By target, the ids of the requests that the replay has made at its latest offset. */
  private final Map<Key, List<String>> latest = new HashMap<>();

  void note(EngineOutput output) {
    if (output instanceof EngineOutput.RevalidatorWork work
        && work.body() instanceof RevalidationRequest request) {
      List<String> ids = latest.computeIfAbsent(work.key(), key -> new ArrayList<>());
      ids.removeIf(id -> !differOnlyInCount(id, request.getId()));
      ids.add(request.getId());
    }
  }

  /** The record, with the replay's id for the request if it is a verdict. */
  EventLogRecord renumbered(EventLogRecord entry) {
    List<String> ids = latest.get(entry.key());
    if (ids != null
        && ids.size() == 1
        && entry.body() instanceof Verdict verdict
        && differOnlyInCount(ids.get(0), verdict.getRequest())) {
      return entry.withBody(Verdict.newBuilder(verdict).setRequest(ids.get(0)).build());
    }
    return entry;
  }

  private static boolean differOnlyInCount(String one, String other) {
    return one.replaceFirst("\\.\\d+$", "").equals(other.replaceFirst("\\.\\d+$", ""));
  }
}
