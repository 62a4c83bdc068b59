package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.EventLog.Position;
import dev.chunkwatch.kafka.TopicRecord;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;

/** A viewer's part of the event log. */
record ScopedLog(EventLog whole, Rights rights) implements EventLog {
  @Override
  public int partitions() {
    return whole.partitions();
  }

  @Override
  public Optional<Map<Integer, Long>> processed() {
    return whole.processed();
  }

  @Override
  public Extent extent(int partition) {
    return whole.extent(partition);
  }

  @Override
  public OptionalLong keptFrom(String key, int partition) {
    return whole.keptFrom(key, partition);
  }

  @Override
  public Optional<String> loss() {
    return whole.loss();
  }

  @Override
  public Map<Integer, Position> seek(Map<Integer, Instant> times) {
    return whole.seek(times);
  }

  @Override
  public Cursor read(Set<String> keys, Map<Integer, Extent> extents) {
    Cursor all = whole.read(keys, extents);
    Map<Integer, Cursor> visible = new HashMap<>();
    return partition -> visible.computeIfAbsent(partition, any -> filtered(all)).next(partition);
  }

  @Override
  public Map<String, JobRecord> jobRecords(Predicate<String> keys) {
    Map<String, JobRecord> records = new HashMap<>(whole.jobRecords(keys));
    records.keySet().removeIf(key -> !rights.ownsJobKey(key));
    records.replaceAll((key, record) -> rights.shown(record));
    return records;
  }

  @Override
  public void close() {
    whole.close();
  }

  /** For one partition. */
  private Cursor filtered(Cursor all) {
    Deque<TopicRecord<Envelope>> passed = new ArrayDeque<>();
    EventFilter filter = new EventFilter(rights, passed::add);
    return partition -> {
      TopicRecord<Envelope> next;
      while (passed.isEmpty() && (next = all.next(partition)) != null) {
        filter.accept(next);
      }
      return passed.poll();
    };
  }
}
