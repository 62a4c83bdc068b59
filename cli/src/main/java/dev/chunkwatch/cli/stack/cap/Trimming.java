package dev.chunkwatch.cli.stack.cap;

import static java.util.stream.Collectors.toMap;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Forget;
import dev.chunkwatch.cli.stack.cap.BrokerLogs.Segment;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.EventLog.Extent;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.KafkaEventLog;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.kafka.kept.HistoryLedger.Kind;
import dev.chunkwatch.kafka.kept.KeptPartition;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One round of dropping history. Each step first notes in the ledger what will be gone, then keeps
 * aside what is needed, and only then deletes.
 */
final class Trimming {
  private static final Logger LOG = LoggerFactory.getLogger(Trimming.class);
  private static final Duration MONITOR_TIMEOUT = Duration.ofMinutes(1);
  private static final Duration POLL = Duration.ofMillis(250);

  private final KafkaCluster kafka;
  private final Topics topics;
  private final Path folder;
  private final BrokerLogs logs;
  private final HistoryLedger ledger;
  private final Budget budget;
  private final Map<TopicPartition, Long> unread;
  private final Map<TopicPartition, Long> surveyed;
  private final Survey survey;
  private final Holds holds;

  /** {@code checkingSince} is as for {@link Holds}. */
  Trimming(
      KafkaCluster kafka,
      BrokerLogs logs,
      HistoryLedger ledger,
      Budget budget,
      Instant checkingSince)
      throws ExecutionException, InterruptedException {
    this.kafka = kafka;
    this.logs = logs;
    this.ledger = ledger;
    this.budget = budget;
    topics = kafka.topics();
    folder = kafka.dataFolder().orElseThrow();
    // The survey is made after these offsets are read, so it covers all before them.
    unread = logs.unread();
    surveyed = logs.committedEnds();
    survey = Survey.of(kafka, Instant.now());
    holds =
        new Holds(
            survey,
            wanted -> Survey.spans(kafka, wanted),
            logs.partitions(topics.events()).size(),
            checkingSince,
            Instant.now());
  }

  /** Deletes what was kept aside for alerts and jobs that have ended since. */
  void release() throws IOException {
    for (TopicPartition partition : logs.partitions(topics.events())) {
      new KeptPartition(kafka, partition.partition()).release(holds);
    }
  }

  void dropBefore(Instant time) throws IOException, ExecutionException, InterruptedException {
    Predicate<Segment> old = segment -> segment.latest().isBefore(time);
    dropEvents(eventSegments().stream().filter(old).toList(), Topics.HISTORY);
    // As on a cluster, a destination that has been away for this long misses its alerts.
    dropAlerts(alertSegments(Long.MAX_VALUE).stream().filter(old).toList(), Topics.HISTORY);
  }

  /**
   * Brings the folder down to the budget's low mark, as far as it may. Returns false if it has
   * stopped because more events can go once the monitor has read them.
   */
  boolean makeRoom() throws IOException, ExecutionException, InterruptedException {
    dropAnsweredRequests();
    List<String> alertTopics = List.of(topics.alerts(), topics.alertsJson(), topics.deadLetters());
    long notified = unread.getOrDefault(kafka.alerts().partition(0), Long.MAX_VALUE);
    dropAlerts(
        oldest(alertSegments(notified), logs.size(alertTopics) - budget.step()),
        HistoryLedger.MAX_SIZE);

    FolderSize size = FolderSize.of(folder);
    long stateExcess = Math.max(0, size.state() - budget.stateShare());
    dropOldestEvents(size.total() - stateExcess - budget.low());
    if (isTooLarge()) {
      if (isMonitorBehind()) {
        return false;
      }
      logs.compact();
      if (isTooLarge()) {
        forget(FolderSize.of(folder));
      }
      dropOldestEvents(FolderSize.of(folder).total() - budget.enough());
    }
    return true;
  }

  private boolean isMonitorBehind() throws IOException {
    return logs.segments(List.of(topics.events()), at -> Long.MAX_VALUE).stream()
            .filter(segment -> segment.end() > unread.getOrDefault(segment.partition(), 0L))
            .mapToLong(Segment::bytes)
            .sum()
        > 2 * budget.step();
  }

  private boolean isTooLarge() throws IOException {
    return FolderSize.of(folder).total() > budget.enough();
  }

  /** The monitor sends a request's digests anew each time, so none is read twice. */
  private void dropAnsweredRequests() throws IOException, ExecutionException, InterruptedException {
    List<String> names = List.of(topics.requests(), topics.localRequests(), topics.nodeRequests());
    logs.deleteBefore(ends(logs.segments(names, at -> unread.getOrDefault(at, 0L))));
  }

  private List<Segment> eventSegments() throws IOException {
    return logs.segments(List.of(topics.events()), at -> unread.getOrDefault(at, 0L));
  }

  /**
   * The monitor repeats the alerts that count, so the first needed one moves on by itself. One that
   * came after the survey may count too, and has an old time if its event had waited long.
   */
  private List<Segment> alertSegments(long notified) throws IOException {
    Optional<TopicRecord<Alert>> first = survey.firstNeededAlert();
    long limit = Math.min(notified, first.map(TopicRecord::offset).orElse(Long.MAX_VALUE));
    ToLongFunction<TopicPartition> known = at -> surveyed.getOrDefault(at, 0L);
    List<Segment> all =
        new ArrayList<>(
            logs.segments(List.of(topics.alerts()), at -> Math.min(limit, known.applyAsLong(at))));
    Instant firstNeeded = first.map(TopicRecord::time).orElse(Instant.MAX);
    logs.segments(List.of(topics.alertsJson()), known).stream()
        .filter(segment -> segment.latest().isBefore(firstNeeded))
        .forEach(all::add);
    all.addAll(logs.segments(List.of(topics.deadLetters()), at -> Long.MAX_VALUE));
    all.sort(Comparator.comparing(Segment::latest));
    return all;
  }

  private void dropAlerts(List<Segment> segments, Setting<?> limit)
      throws IOException, ExecutionException, InterruptedException {
    segments.stream()
        .filter(segment -> segment.partition().topic().equals(topics.alerts()))
        .forEach(segment -> ledger.noteDropped(Kind.ALERTS, segment.latest(), limit));
    ledger.write(folder);
    logs.deleteBefore(ends(segments));
  }

  private void dropOldestEvents(long bytes)
      throws IOException, ExecutionException, InterruptedException {
    long spare = logs.size(List.of(topics.events())) - budget.step();
    dropEvents(oldest(eventSegments(), Math.min(bytes, spare)), HistoryLedger.MAX_SIZE);
  }

  private void dropEvents(List<Segment> segments, Setting<?> limit)
      throws IOException, ExecutionException, InterruptedException {
    if (segments.isEmpty()) {
      return;
    }
    Instant before = segments.get(segments.size() - 1).latest();
    ledger.noteDropped(Kind.EVENTS, before, limit);
    ledger.write(folder);
    // A few at a time, since the copy takes room before the original gives any.
    for (List<Segment> rest = segments; !rest.isEmpty(); ) {
      List<Segment> some = oldest(rest, budget.step());
      for (var end : ends(some).entrySet()) {
        keepAside(end.getKey(), end.getValue());
      }
      logs.deleteBefore(ends(some));
      rest = rest.subList(some.size(), rest.size());
    }
    LOG.info("dropped the settled events before {}, for {}", before, limit.key());
  }

  private void keepAside(TopicPartition partition, long end) throws IOException {
    int number = partition.partition();
    KeptPartition kept = new KeptPartition(kafka, number);
    // After a kill, Kafka may still have records that are kept aside already.
    Extent range = new Extent(Math.max(kept.end(), logs.start(partition)), end);
    if (range.start() >= end) {
      return;
    } else if (holds.starts().isEmpty()) {
      kept.extend(range, () -> null, holds);
      return;
    }
    try (EventLog log = new KafkaEventLog(kafka)) {
      EventLog.Cursor records = log.read(holds.starts().keySet(), Map.of(number, range));
      kept.extend(range, () -> records.next(number), holds);
    }
  }

  private void forget(FolderSize size)
      throws IOException, ExecutionException, InterruptedException {
    // What was forgotten last time may not have left the disk yet, and must not be paid for twice.
    if (size.state() < ledger.stateAfterForgetting() + budget.step() / 2) {
      return;
    }
    double wanted = (double) (size.total() - budget.low()) / size.state();
    double spared = (double) budget.step() / size.state();
    Forgetting chosen = Forgetting.choose(survey, holds, wanted, spared, Instant.now());
    if (chosen.keys().isEmpty()) {
      return;
    }
    Instant before = chosen.keys().get(chosen.keys().size() - 1).changedAt();
    ledger.noteDropped(Kind.STATE, before, HistoryLedger.MAX_SIZE);
    ledger.setStateAfterForgetting(chosen.enough() ? size.state() : 0);
    ledger.write(folder);
    TopicAppender.appendEvents(
        kafka, chosen.keys().stream().map(old -> Map.entry(old.key(), new Forget())).toList());
    awaitMonitor();
    logs.compact();
    LOG.info("forgot {} settled targets and jobs from before {}", chosen.keys().size(), before);
  }

  private void awaitMonitor() throws InterruptedException {
    Instant deadline = MonotonicClock.after(MONITOR_TIMEOUT);
    try (EventLog log = new KafkaEventLog(kafka)) {
      for (int partition = 0; partition < log.partitions(); partition++) {
        long end = log.extent(partition).end();
        // The last offset may be a transaction's marker, which the monitor never gets.
        while (log.processed().orElse(Map.of()).getOrDefault(partition, 0L) < end - 1
            && !MonotonicClock.hasPassed(deadline)) {
          TimeUnit.MILLISECONDS.sleep(POLL.toMillis());
        }
      }
    }
  }

  /** As many of the first segments as it takes to make up these bytes. */
  private static List<Segment> oldest(List<Segment> segments, long bytes) {
    int count = 0;
    for (long sum = 0; sum < bytes && count < segments.size(); count++) {
      sum += segments.get(count).bytes();
    }
    return segments.subList(0, count);
  }

  private static Map<TopicPartition, Long> ends(List<Segment> segments) {
    return segments.stream().collect(toMap(Segment::partition, Segment::end, Math::max));
  }
}
