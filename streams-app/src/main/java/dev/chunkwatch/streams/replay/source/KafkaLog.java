package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.EventLog.Position;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.kept.KeptEventLog;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The event log and its index as they are in Kafka, read directly or through a site's agent. */
public final class KafkaLog implements IndexedLog, AutoCloseable {
  private static final Duration MAX_USUAL_LAG = Duration.ofSeconds(30);

  /** A monitor that stops leaves its own last ticks, and their transactions' markers, unread. */
  private static final int UNREAD_AFTER_A_STOP = 6;

  private final EventLog log;
  private final Function<String, Map<String, JobRecord>> jobsNamed;

  /** {@code jobsNamed} gives the latest records of the jobs that have a name. */
  public KafkaLog(KafkaCluster kafka, Function<String, Map<String, JobRecord>> jobsNamed) {
    this(KeptEventLog.open(kafka), jobsNamed);
  }

  /** Likewise. Closing this closes the log. */
  public KafkaLog(EventLog log, Function<String, Map<String, JobRecord>> jobsNamed) {
    this.log = log;
    this.jobsNamed = jobsNamed;
  }

  @Override
  public Map<String, Object> index(@Nullable String job, Predicate<String> keys) {
    Map<String, JobRecord> records =
        job == null ? log.jobRecords(keys) : jobsNamed.apply(Topics.jobNameOf(job));
    Map<String, Object> latest = new HashMap<>();
    records.forEach((key, record) -> latest.put(key, record.getBody()));
    latest.keySet().removeIf(keys.negate());
    return latest;
  }

  @Override
  public boolean isIndexBehind() {
    return log.processed().filter(this::leavesOldRecords).isPresent();
  }

  @Override
  public int partitions() {
    return log.partitions();
  }

  @Override
  public long keptFrom(Key key, int partition) {
    return log.keptFrom(key.toString(), partition).orElse(0);
  }

  @Override
  public Optional<String> loss() {
    return log.loss();
  }

  @Override
  public Map<Integer, Position> seek(Map<Integer, Instant> times) {
    return log.seek(times);
  }

  @Override
  public Cursor read(Map<Integer, Long> offsets, Instant until, Set<String> keys) {
    Map<Integer, EventLog.Extent> extents = new HashMap<>();
    seekAll(offsets.keySet(), until.plusMillis(1))
        .forEach(
            (number, end) ->
                extents.put(
                    number,
                    new EventLog.Extent(
                        Objects.requireNonNull(offsets.get(number)), end.offset())));
    EventLog.Cursor cursor = log.read(keys, extents);
    return number -> next(cursor, number);
  }

  @Override
  public void close() {
    log.close();
  }

  private boolean leavesOldRecords(Map<Integer, Long> monitorOffsets) {
    List<Integer> all = IntStream.range(0, partitions()).boxed().toList();
    return seekAll(all, Instant.now().minus(MAX_USUAL_LAG)).entrySet().stream()
        .anyMatch(
            due ->
                due.getValue().offset()
                    > monitorOffsets.getOrDefault(due.getKey(), 0L) + UNREAD_AFTER_A_STOP);
  }

  private Map<Integer, Position> seekAll(Collection<Integer> partitions, Instant time) {
    return seek(partitions.stream().collect(Collectors.toMap(number -> number, number -> time)));
  }

  private static @Nullable EventLogRecord next(EventLog.Cursor cursor, int partition) {
    for (var next = cursor.next(partition); next != null; next = cursor.next(partition)) {
      if (next.value() != null) {
        return new EventLogRecord(
            partition, next.offset(), next.time(), Key.parse(next.key()), next.value().getBody());
      }
    }
    return null;
  }
}
