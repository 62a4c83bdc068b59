package dev.chunkwatch.agent.ingest;

import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.DeadlineNear;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Pace;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Says what the monitor must know beside recorded events, since they do not come in their own time.
 * A recorded batch holds its key: its clock then follows the record, and it is not read for a
 * verdict. This moves such keys on, and releases them.
 */
final class RecordedKeyPacer {
  private final Set<Key> held = new HashSet<>();
  private final Map<String, Set<Key>> byRun = new HashMap<>();
  private final Map<String, Instant> deadlines = new HashMap<>();

  /** Takes note of a record, and returns what should follow it. */
  List<OutgoingRecord> note(OutgoingRecord record) {
    if (!(record.body() instanceof Batch batch) || batch.getRecordedAt() == null) {
      return List.of();
    }
    String run = batch.getWriter().getRun();
    held.add(record.key());
    Set<Key> keys = byRun.computeIfAbsent(run, unused -> new HashSet<>());
    keys.add(record.key());
    List<OutgoingRecord> more = new ArrayList<>();
    for (Event event : record.key().kind() == Key.Kind.JOB ? batch.getEvents() : List.<Event>of()) {
      Instant deadline = deadlines.get(run);
      if (event.getBody() instanceof RunStart start && start.getDeadlineMillis() != null) {
        deadlines.put(run, batch.getRecordedAt().plusMillis(start.getDeadlineMillis()));
      } else if (event.getBody() instanceof Touch touch && touch.getWriting() && deadline != null) {
        long left = Duration.between(batch.getRecordedAt(), deadline).toMillis();
        more.add(new OutgoingRecord(Key.parse(touch.getTarget()), new DeadlineNear(run, left)));
      } else if (event.getBody() instanceof Drop) {
        // A lost frame may hold all of some writer's life, and so a change to any of the run's
        // targets.
        Batch doubt =
            new Batch(
                batch.getWriter(), -1L, List.of(event), batch.getSentAt(), batch.getRecordedAt());
        for (Key key : keys) {
          if (key.kind() == Key.Kind.TARGET) {
            held.add(key);
            more.add(new OutgoingRecord(key, doubt));
          }
        }
      }
    }
    return more;
  }

  /** Releases the keys of runs on a lost node, at the time when it was last heard. */
  List<OutgoingRecord> release(Set<String> runs, Instant heard, Set<Key> staying) {
    Set<Key> keys = keysOf(runs);
    keys.removeIf(key -> staying.contains(key) || !held.remove(key));
    return keys.stream().map(key -> new OutgoingRecord(key, new Pace(heard, true))).toList();
  }

  /** Moves the keys that are to stay held on to a time, and releases all others. */
  List<OutgoingRecord> pace(Instant reached, Set<Key> staying, Set<String> liveRuns) {
    held.addAll(staying);
    List<OutgoingRecord> records =
        held.stream()
            .map(key -> new OutgoingRecord(key, new Pace(reached, !staying.contains(key))))
            .toList();
    held.retainAll(staying);
    byRun.keySet().retainAll(liveRuns);
    deadlines.keySet().retainAll(liveRuns);
    return records;
  }

  /** All that these runs have worked on, and may again. */
  Set<Key> keysOf(Set<String> runs) {
    Set<Key> keys = new HashSet<>();
    runs.forEach(run -> keys.addAll(byRun.getOrDefault(run, Set.of())));
    return keys;
  }
}
