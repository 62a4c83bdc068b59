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
 * Makes the extra records that the monitor needs because recorded events arrive late. A recorded
 * batch <em>holds</em> its key: the key's clock then follows the recording, and its target is not
 * checked. {@code Pace} records advance such clocks, and release the keys.
 */
final class RecordedKeyPacer {
  private final Set<Key> held = new HashSet<>();
  private final Map<String, Set<Key>> byRun = new HashMap<>();
  private final Map<String, Instant> deadlines = new HashMap<>();

  /** Notes a record, and returns the records that should follow it. */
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
        // Report it to all the run's targets: a lost frame may hold a writer's whole journal.
        Batch dropCopy =
            new Batch(
                batch.getWriter(), -1L, List.of(event), batch.getSentAt(), batch.getRecordedAt());
        for (Key key : keys) {
          if (key.kind() == Key.Kind.TARGET) {
            held.add(key);
            more.add(new OutgoingRecord(key, dropCopy));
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

  /** Advances the {@code staying} keys to a time, and releases all others. */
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

  /** Every key that these runs have used, and so may use again. */
  Set<Key> keysOf(Set<String> runs) {
    Set<Key> keys = new HashSet<>();
    runs.forEach(run -> keys.addAll(byRun.getOrDefault(run, Set.of())));
    return keys;
  }
}
