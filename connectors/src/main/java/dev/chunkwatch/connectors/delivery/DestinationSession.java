package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The period in which this notifier serves a destination. It first reads the whole topic, to learn
 * what is firing and what is undelivered, and sends nothing until then.
 */
final class DestinationSession {
  private static final Logger LOG = LoggerFactory.getLogger(DestinationSession.class);
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(2);

  private final TopicReader reader;
  private final Topic<Alert> topic;
  private final TopicPartition partition;
  private final AlertDestination destination;
  private final DestinationMeters meters;
  private final Instant began = MonotonicClock.now();
  private final long end;
  private final DeliveryCheckpoint start;
  private final DestinationBacklog backlog;
  private final NotificationSender sender;

  /** The severity of each firing alert, whatever the route. */
  private final Map<String, Severity> severities = new ConcurrentHashMap<>();

  private @Nullable DeliveryCheckpoint committed;
  private long position;
  private volatile boolean caughtUp;

  DestinationSession(
      TopicReader reader,
      Topic<Alert> topic,
      AlertDestination destination,
      Silences silences,
      DestinationMeters meters) {
    this.reader = reader;
    this.topic = topic;
    this.destination = destination;
    this.meters = meters;
    partition = topic.partition(0);
    end = reader.endOffsets(Set.of(partition)).getOrDefault(partition, 0L);
    position = reader.beginningOffsets(Set.of(partition)).getOrDefault(partition, 0L);
    start = findStart();
    backlog = new DestinationBacklog(destination, start, silences);
    sender = new NotificationSender(destination, backlog, meters, MonotonicClock::now);
    reader.seek(partition, position);
  }

  void accept(TopicRecord<Alert> record) {
    Alert alert = record.value();
    if (alert == null) {
      return;
    }
    // Throws for evidence that is not JSON, so the reader skips an alert that no send could write.
    AlertJson.evidence(alert);
    if (alert.getState() == AlertState.FIRING) {
      severities.put(alert.getId(), alert.getSeverity());
    } else {
      severities.remove(alert.getId());
    }
    backlog.accept(record.offset(), alert, MonotonicClock.now());
  }

  /** To be called after each poll. Tries at most one notification, and returns whether it tried. */
  boolean work(Silences silences) throws InterruptedException {
    position = reader.position(partition);
    caughtUp = position >= end;
    boolean tried = false;
    if (position >= start.from()) {
      backlog.applySilences(silences, MonotonicClock.now());
      commit();
      // Update the metrics first, since a write to a dead mount never returns.
      updateMeters();
      tried = (caughtUp || backlog.isFull()) && sender.step();
      commit();
      reader.setPaused(Set.of(partition), backlog.isFull());
    }
    updateMeters();
    return tried;
  }

  /** A session is rebuilt daily, since an alert that retention has removed would stay firing. */
  boolean isExpired() {
    return MonotonicClock.hasPassed(began.plus(Duration.ofDays(1))) && backlog.pending().isEmpty();
  }

  Instant busyUntil() {
    return sender.busyUntil();
  }

  /**
   * Any thread may ask. It is 0 until the topic is read, since a partial count would be out of
   * date.
   */
  long firing(Severity severity) {
    return caughtUp ? severities.values().stream().filter(severity::equals).count() : 0;
  }

  private void updateMeters() {
    long undelivered = backlog.size() + reader.lag();
    meters.show(
        new DestinationMeters.Status(true, undelivered, sender.failingSince().orElse(null)));
  }

  private DeliveryCheckpoint findStart() {
    OffsetAndMetadata stored = reader.committed(Set.of(partition)).get(partition);
    if (stored == null) {
      Instant since = Instant.now().minus(destination.catchUp());
      OffsetAndTimestamp first = reader.offsetsAt(Map.of(partition, since)).get(partition);
      return DeliveryCheckpoint.at(first == null ? end : Math.min(end, first.offset()));
    }
    DeliveryCheckpoint checkpoint = DeliveryCheckpoint.of(stored);
    if (checkpoint.from() < position || checkpoint.from() > end) {
      LOG.warn(
          "{} no longer holds the place of {}, which gets all that is left",
          topic,
          destination.name());
      return DeliveryCheckpoint.at(position);
    } else if (checkpoint.oldest() < position) {
      LOG.warn("{} no longer holds all that {} has not taken", topic, destination.name());
    }
    return checkpoint;
  }

  private void commit() {
    DeliveryCheckpoint now = backlog.checkpoint(position);
    if (!now.equals(committed)) {
      try {
        reader.commit(Map.of(partition, now.toCommit()), COMMIT_TIMEOUT);
        committed = now;
      } catch (RetriableException | RebalanceInProgressException | CommitFailedException e) {
        LOG.debug("the place of {} is not stored yet", destination.name(), e);
      }
    }
  }
}
