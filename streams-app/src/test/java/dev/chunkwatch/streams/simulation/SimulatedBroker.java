package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.EventLog.Position;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.replay.source.EventLogRecord;
import dev.chunkwatch.streams.replay.source.IndexedLog;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The topics, in memory. What the log and the alerts hold has been through its real encoding. */
final class SimulatedBroker implements IndexedLog {
  final List<Alert> alerts = new ArrayList<>();

  /** The compacted topics but that of the jobs, by topic and key. */
  private final Set<String> compacted = new HashSet<>();

  private final Map<String, Object> jobs = new HashMap<>();
  private final List<List<EventLogRecord>> log = new ArrayList<>();
  private final Consumer<EngineOutput.RevalidatorWork> revalidator;

  SimulatedBroker(int partitions, Consumer<EngineOutput.RevalidatorWork> revalidator) {
    this.revalidator = revalidator;
    IntStream.range(0, partitions).forEach(partition -> log.add(new ArrayList<>()));
  }

  void append(int partition, Instant time, Key key, Object body) {
    Object copy = AvroCodec.EVENTS.decode(AvroCodec.EVENTS.encode(new Envelope(body))).getBody();
    List<EventLogRecord> records = log.get(partition);
    records.add(
        new EventLogRecord(partition, records.size(), time, Key.parse(key.toString()), copy));
  }

  List<EventLogRecord> records(int partition) {
    return log.get(partition);
  }

  /** Takes anything but a fact. */
  void publish(EngineOutput output) {
    if (output instanceof EngineOutput.AlertChange change) {
      alerts.add(AvroCodec.ALERTS.decode(AvroCodec.ALERTS.encode(change.alert())));
    } else if (output instanceof EngineOutput.RevalidatorWork work) {
      revalidator.accept(work);
    } else if (output instanceof EngineOutput.JobChange change) {
      jobs.compute(change.key(), (key, old) -> change.body());
    } else if (output instanceof EngineOutput.FileChange change) {
      compact("files " + change.key(), change.state());
    } else if (output instanceof EngineOutput.HealthChange change) {
      compact("health " + change.key(), change.body());
    }
  }

  /** The keys that compaction would keep. */
  Set<String> liveKeys() {
    return Stream.concat(compacted.stream(), jobs.keySet().stream()).collect(Collectors.toSet());
  }

  @Override
  public Map<String, Object> index(String job, Predicate<String> keys) {
    Map<String, Object> found = new HashMap<>(jobs);
    found.keySet().removeIf(keys.negate());
    return found;
  }

  @Override
  public int partitions() {
    return log.size();
  }

  @Override
  public Map<Integer, Position> seek(Map<Integer, Instant> times) {
    Map<Integer, Position> places = new HashMap<>();
    times.forEach(
        (partition, time) ->
            places.put(
                partition,
                records(partition).stream()
                    .filter(record -> !record.appended().isBefore(time))
                    .findFirst()
                    .map(record -> new Position(record.offset(), record.appended()))
                    .orElse(new Position(records(partition).size(), null))));
    return places;
  }

  @Override
  public Cursor read(Map<Integer, Long> offsets, Instant until, Set<String> keys) {
    Map<Integer, Iterator<EventLogRecord>> each = new HashMap<>();
    offsets.forEach(
        (partition, offset) ->
            each.put(
                partition,
                records(partition).stream()
                    .skip(offset)
                    .takeWhile(record -> !record.appended().isAfter(until))
                    .filter(record -> keys.contains(record.key().toString()))
                    .iterator()));
    return partition -> each.get(partition).hasNext() ? each.get(partition).next() : null;
  }

  private void compact(String key, Object value) {
    if (value == null) {
      compacted.remove(key);
    } else {
      compacted.add(key);
    }
  }
}
