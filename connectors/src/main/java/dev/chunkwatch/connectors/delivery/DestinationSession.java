package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.kafka.SchemaRegistry;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The time for which this notifier has a destination. It begins by reading the whole topic, to
 * learn what fires and what is owed, and sends nothing until then.
 */
final class DestinationSession {
  private static final Logger LOG = LoggerFactory.getLogger(DestinationSession.class);
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(2);

  private final Consumer<String, byte[]> consumer;
  private final Topic<Alert> topic;
  private final TopicPartition partition;
  private final AlertDestination outlet;
  private final DestinationMeters meters;
  private final Instant began = MonotonicClock.now();
  private final long end;
  private final DeliveryCheckpoint start;
  private final DestinationBacklog backlog;
  private final NotificationSender delivery;

  /** Of all that fire, whatever the route. */
  private final Map<String, Severity> severities = new ConcurrentHashMap<>();

  private @Nullable DeliveryCheckpoint committed;
  private long position;
  private volatile boolean caughtUp;

  DestinationSession(
      Consumer<String, byte[]> consumer,
      Topic<Alert> topic,
      AlertDestination outlet,
      DestinationMeters meters) {
    this.consumer = consumer;
    this.topic = topic;
    this.outlet = outlet;
    this.meters = meters;
    partition = new TopicPartition(topic.name(), 0);
    end = consumer.endOffsets(Set.of(partition)).getOrDefault(partition, 0L);
    position = consumer.beginningOffsets(Set.of(partition)).getOrDefault(partition, 0L);
    start = findStart();
    backlog = new DestinationBacklog(outlet, start);
    delivery = new NotificationSender(outlet, backlog, meters, MonotonicClock::now);
    consumer.seek(partition, position);
  }

  /**
   * Takes in what a poll gave.
   *
   * @throws SchemaRegistry.Unavailable having arranged for the next poll to give the rest again
   */
  void read(Iterable<ConsumerRecord<String, byte[]>> records) {
    Instant now = MonotonicClock.now();
    for (ConsumerRecord<String, byte[]> record : records) {
      try {
        if (record.value() != null) {
          accept(record.offset(), topic.decode(record.value()), now);
        }
      } catch (SerializationException e) {
        LOG.warn("skipped record {} of {}: {}", record.offset(), topic, e.getMessage());
      } catch (SchemaRegistry.Unavailable e) {
        position = record.offset();
        consumer.seek(partition, position);
        throw e;
      }
    }
    position = consumer.position(partition);
    caughtUp = position >= end;
  }

  /** Tries at most one message, and says whether it did. */
  boolean work() throws InterruptedException {
    boolean tried = false;
    if (position >= start.from()) {
      commit();
      // A write to a dead mount never returns, and what it holds up must show.
      showStanding();
      tried = (caughtUp || backlog.isFull()) && delivery.step();
      commit();
      if (backlog.isFull()) {
        consumer.pause(Set.of(partition));
      } else {
        consumer.resume(Set.of(partition));
      }
    }
    showStanding();
    return tried;
  }

  /** An alert that retention has removed will never resolve, so what fires is learnt anew daily. */
  boolean isOver() {
    return MonotonicClock.hasPassed(began.plus(Duration.ofDays(1))) && backlog.batches().isEmpty();
  }

  Instant busyUntil() {
    return delivery.busyUntil();
  }

  /** Any thread may ask. Half of the history would give a count that was true long ago. */
  long firing(Severity severity) {
    return caughtUp ? severities.values().stream().filter(severity::equals).count() : 0;
  }

  private void showStanding() {
    long owed = backlog.size() + consumer.currentLag(partition).orElse(0);
    meters.show(new DestinationMeters.Standing(true, owed, delivery.failingSince().orElse(null)));
  }

  private void accept(long offset, Alert alert, Instant now) {
    // An alert that cannot be written out must be skipped here, and not fail each delivery.
    AlertJson.evidence(alert);
    if (alert.getState() == AlertState.FIRING) {
      severities.put(alert.getId(), alert.getSeverity());
    } else {
      severities.remove(alert.getId());
    }
    backlog.accept(offset, alert, now);
  }

  private DeliveryCheckpoint findStart() {
    OffsetAndMetadata stored = consumer.committed(Set.of(partition)).get(partition);
    if (stored == null) {
      long since = Math.max(0, Instant.now().minus(outlet.catchUp()).toEpochMilli());
      OffsetAndTimestamp first = consumer.offsetsForTimes(Map.of(partition, since)).get(partition);
      return DeliveryCheckpoint.at(first == null ? end : Math.min(end, first.offset()));
    }
    DeliveryCheckpoint bookmark = DeliveryCheckpoint.of(stored);
    if (bookmark.oldest() < position || bookmark.from() > end) {
      LOG.warn(
          "{} no longer holds the place of {}, which gets all that is left", topic, outlet.name());
      return DeliveryCheckpoint.at(position);
    }
    return bookmark;
  }

  private void commit() {
    DeliveryCheckpoint now = backlog.bookmark(position);
    if (!now.equals(committed)) {
      try {
        consumer.commitSync(Map.of(partition, now.toCommit()), COMMIT_TIMEOUT);
        committed = now;
      } catch (RetriableException | RebalanceInProgressException | CommitFailedException e) {
        LOG.debug("the place of {} is not stored yet", outlet.name(), e);
      }
    }
  }
}
