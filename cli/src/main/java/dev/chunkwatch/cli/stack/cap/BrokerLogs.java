package dev.chunkwatch.cli.stack.cap;

import static org.apache.kafka.common.config.TopicConfig.FILE_DELETE_DELAY_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_CLEANABLE_DIRTY_RATIO_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_BYTES_CONFIG;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.storage.internals.log.LogManager;
import org.apache.kafka.storage.internals.log.LogSegment;
import org.apache.kafka.storage.internals.log.UnifiedLog;

/**
 * The embedded broker's logs, seen from inside its process. A client could not see segments, and
 * would wait minutes for the broker to free them.
 */
final class BrokerLogs {
  private static final Duration COMPACTION_TIMEOUT = Duration.ofMinutes(1);
  private static final String CLEANER_PAUSE = "log.cleaner.backoff.ms";

  /** Old values may take half as much room as the present ones. */
  private static final String DIRTY_RATIO = "0.33";

  private final KafkaCluster kafka;
  private final LogManager logs;

  /**
   * A segment that is no longer written.
   *
   * @param end the offset after it
   * @param latest the time of its newest record
   */
  record Segment(TopicPartition partition, long end, long bytes, Instant latest) {}

  BrokerLogs(KafkaCluster kafka, LogManager logs) {
    this.kafka = kafka;
    this.logs = logs;
  }

  /** The topics whose retention is {@code history.retention}. */
  private List<String> history() {
    Topics topics = kafka.topics();
    return List.of(topics.events(), topics.alerts(), topics.alertsJson(), topics.deadLetters());
  }

  /** The retention that Kafka has for the events, in milliseconds. Empty while it makes them. */
  Optional<Long> retention() {
    return logs.getLog(kafka.events().partition(0)).map(log -> log.config().retentionMs);
  }

  /** Whether Kafka would delete history for its age, if it looked now. */
  boolean hasHistoryDueInKafka() throws IOException {
    for (UnifiedLog log : of(history()::contains)) {
      if (isAgedByKafka(log)
          && startsBefore(log, Instant.now().minusMillis(log.config().retentionMs))) {
        return true;
      }
    }
    return false;
  }

  /**
   * Gives the logs small segments, and stops Kafka from ageing history, which would spare nothing.
   * It connects only if something has to change.
   */
  void configure(Budget budget) throws ExecutionException, InterruptedException {
    Map<ConfigResource, Collection<AlterConfigOp>> changes = new HashMap<>();
    for (UnifiedLog log : logs.allLogs()) {
      want(changes, log, SEGMENT_BYTES_CONFIG, budget.segmentBytes());
      want(changes, log, FILE_DELETE_DELAY_MS_CONFIG, budget.deleteDelay().toMillis());
      if (log.config().compact) {
        want(changes, log, MIN_CLEANABLE_DIRTY_RATIO_CONFIG, DIRTY_RATIO);
      } else if (history().contains(log.topicPartition().topic())) {
        want(changes, log, RETENTION_MS_CONFIG, -1);
      }
    }
    long pause = budget.cleanerPause().toMillis();
    if (logs.cleaner().currentConfig().backoffMs != pause) {
      var allBrokers = new ConfigResource(ConfigResource.Type.BROKER, "");
      changes.put(allBrokers, List.of(set(CLEANER_PAUSE, pause)));
    }
    alter(changes);
  }

  List<TopicPartition> partitions(String topic) {
    return of(topic::equals).stream().map(UnifiedLog::topicPartition).toList();
  }

  long start(TopicPartition partition) {
    return logs.getLog(partition).orElseThrow().logStartOffset();
  }

  long size(List<String> topics) {
    return of(topics::contains).stream().mapToLong(UnifiedLog::size).sum();
  }

  /** The segments that may go: those that end by their partition's limit. Oldest first. */
  List<Segment> segments(List<String> topics, ToLongFunction<TopicPartition> limits)
      throws IOException {
    List<Segment> closed = new ArrayList<>();
    for (UnifiedLog log : of(topics::contains)) {
      List<LogSegment> all = log.logSegments();
      long limit = all.size() > 1 ? limits.applyAsLong(log.topicPartition()) : 0;
      long latest = 0;
      for (int i = 1; i < all.size() && all.get(i).baseOffset() <= limit; i++) {
        // The order of the log counts, even if the clock has been set back.
        latest = Math.max(latest, all.get(i - 1).largestTimestamp());
        closed.add(
            new Segment(
                log.topicPartition(),
                all.get(i).baseOffset(),
                all.get(i - 1).size(),
                Instant.ofEpochMilli(latest)));
      }
    }
    closed.sort(Comparator.comparing(Segment::latest));
    return closed;
  }

  /** Whether history holds a segment from before this time. One that was still open is closed. */
  boolean hasHistoryBefore(Instant time) throws IOException {
    boolean found = false;
    for (UnifiedLog log : of(history()::contains)) {
      if (startsBefore(log, time)) {
        found = true;
        if (log.numberOfSegments() == 1) {
          log.roll();
        }
      }
    }
    return found;
  }

  /** For each partition of history, the offset after all that is committed. */
  Map<TopicPartition, Long> committedEnds() {
    Map<TopicPartition, Long> ends = new HashMap<>();
    of(history()::contains).forEach(log -> ends.put(log.topicPartition(), log.lastStableOffset()));
    return ends;
  }

  /** For each partition that a consumer group reads, the first offset that one has yet to read. */
  Map<TopicPartition, Long> unread() throws ExecutionException, InterruptedException {
    Map<TopicPartition, Long> unread = new HashMap<>();
    try (Admin admin = kafka.admin()) {
      for (GroupListing group : admin.listGroups().all().get()) {
        if (isOfARole(group.groupId())) {
          admin
              .listConsumerGroupOffsets(group.groupId())
              .partitionsToOffsetAndMetadata()
              .get()
              .forEach(
                  (partition, next) -> {
                    if (next != null) {
                      unread.merge(partition, next.offset(), Math::min);
                    }
                  });
        }
      }
    }
    return unread;
  }

  /** Deletes each partition's records before an offset, and has their segments freed. */
  void deleteBefore(Map<TopicPartition, Long> offsets)
      throws ExecutionException, InterruptedException, IOException {
    if (offsets.isEmpty()) {
      return;
    }
    Map<TopicPartition, RecordsToDelete> records = new HashMap<>();
    offsets.forEach((at, offset) -> records.put(at, RecordsToDelete.beforeOffset(offset)));
    try (Admin admin = kafka.admin()) {
      admin.deleteRecords(records).all().get();
    }
    for (TopicPartition partition : offsets.keySet()) {
      logs.getLog(partition).orElseThrow().deleteOldSegments();
    }
  }

  /** Has the compacted topics rid of old values now. The next {@link #configure} ends the haste. */
  void compact() throws ExecutionException, InterruptedException, IOException {
    Map<ConfigResource, Collection<AlterConfigOp>> changes = new HashMap<>();
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (UnifiedLog log : logs.allLogs()) {
      if (log.config().compact && log.size() > 0) {
        if (log.activeSegment().size() > 0) {
          log.roll();
        }
        ends.put(log.topicPartition(), log.activeSegment().baseOffset());
        want(changes, log, MIN_CLEANABLE_DIRTY_RATIO_CONFIG, 0.0);
      }
    }
    alter(changes);
    Instant deadline = MonotonicClock.after(COMPACTION_TIMEOUT);
    for (var end : ends.entrySet()) {
      long left = Math.max(0, Duration.between(MonotonicClock.now(), deadline).toMillis());
      logs.cleaner().awaitCleaned(end.getKey(), end.getValue(), left);
    }
  }

  private static boolean isAgedByKafka(UnifiedLog log) {
    return log.config().retentionMs >= 0;
  }

  private static boolean startsBefore(UnifiedLog log, Instant time) throws IOException {
    LogSegment first = log.logSegments().get(0);
    return first.size() > 0 && first.largestTimestamp() < time.toEpochMilli();
  }

  private boolean isOfARole(String group) {
    Topics topics = kafka.topics();
    return group.equals(topics.monitorGroup())
        || group.startsWith(topics.revalidatorGroup())
        || group.startsWith(topics.prefix() + ".notifier.");
  }

  private List<UnifiedLog> of(Predicate<String> topics) {
    return logs.allLogs().stream()
        .filter(log -> topics.test(log.topicPartition().topic()))
        .toList();
  }

  private static void want(
      Map<ConfigResource, Collection<AlterConfigOp>> changes,
      UnifiedLog log,
      String key,
      Object value) {
    if (!value.toString().equals(String.valueOf(log.config().values().get(key)))) {
      var topic = new ConfigResource(ConfigResource.Type.TOPIC, log.topicPartition().topic());
      changes.computeIfAbsent(topic, any -> new HashSet<>()).add(set(key, value));
    }
  }

  private static AlterConfigOp set(String key, Object value) {
    return new AlterConfigOp(new ConfigEntry(key, value.toString()), AlterConfigOp.OpType.SET);
  }

  private void alter(Map<ConfigResource, Collection<AlterConfigOp>> changes)
      throws ExecutionException, InterruptedException {
    if (!changes.isEmpty()) {
      try (Admin admin = kafka.admin()) {
        admin.incrementalAlterConfigs(changes).all().get();
      }
    }
  }
}
