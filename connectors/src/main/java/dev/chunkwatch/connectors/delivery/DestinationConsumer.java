package dev.chunkwatch.connectors.delivery;

import static java.util.Objects.requireNonNull;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.SchemaRegistry;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.MonotonicClock;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Consumes the alerts topic in one destination's consumer group. The topic has one partition, so
 * one notifier serves the destination and any others stand by.
 */
public final class DestinationConsumer implements Runnable, ConsumerRebalanceListener {
  private static final Logger LOG = LoggerFactory.getLogger(DestinationConsumer.class);
  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration POLL_WHILE_SENDING = Duration.ofMillis(20);

  private final KafkaCluster kafka;
  private final AlertDestination destination;
  private final SilenceFeed silences;
  private final DestinationMeters meters;
  private final CountDownLatch closed;
  private final CompletableFuture<Throwable> failure;
  private final Retries retries;
  private volatile boolean member;
  private volatile @Nullable DestinationSession session;
  private volatile Instant busyUntil = Instant.MIN;

  public DestinationConsumer(
      KafkaCluster kafka,
      AlertDestination destination,
      SilenceFeed silences,
      MeterRegistry registry,
      CountDownLatch closed,
      CompletableFuture<Throwable> failure) {
    this.kafka = kafka;
    this.destination = destination;
    this.silences = silences;
    this.closed = closed;
    this.failure = failure;
    retries =
        new Retries(RetryPolicy.DEFAULT, "read " + kafka.alerts() + " for " + destination.name());
    meters = new DestinationMeters(destination.name(), registry);
  }

  public boolean isReady() {
    return member;
  }

  public boolean isBusy() {
    return !MonotonicClock.hasPassed(busyUntil);
  }

  public long firing(Severity severity) {
    DestinationSession current = session;
    return current == null ? 0 : current.firing(severity);
  }

  @Override
  public void run() {
    try {
      while (closed.getCount() > 0) {
        try {
          consume();
        } catch (KafkaException e) {
          retries.waitAfter(e, closed);
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("left a message to {} for the next notifier", destination.name(), e);
    } catch (RuntimeException | Error e) {
      failure.complete(e);
    }
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    member = true;
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    if (!partitions.isEmpty()) {
      endSession();
    }
  }

  private void consume() throws InterruptedException {
    try (TopicReader reader = new TopicReader(kafka, consumerSettings())) {
      Topic<Alert> topic = kafka.alerts();
      int partitions = reader.partitions(topic).size();
      if (partitions > 1) {
        throw new IllegalStateException(
            "%s has %d partitions, and a notifier needs it to have one"
                .formatted(topic, partitions));
      }
      // Records that come before there is a session are ignored: it seeks to the beginning.
      reader.handle(
          topic, key -> session != null, record -> requireNonNull(session).accept(record));
      reader.subscribe(topic, this);
      boolean sending = false;
      while (closed.getCount() > 0) {
        poll(reader, sending ? POLL_WHILE_SENDING : POLL);
        sending = serve(reader);
      }
    } finally {
      member = false;
      endSession();
    }
  }

  /** Stays in the group while the registry is away, so that pending notifications still go out. */
  private void poll(TopicReader reader, Duration timeout) throws InterruptedException {
    try {
      reader.poll(timeout);
      retries.succeeded();
    } catch (SchemaRegistry.Unavailable e) {
      retries.waitAfter(e, closed);
    }
  }

  /** Returns whether it tried to send a notification. */
  private boolean serve(TopicReader reader) throws InterruptedException {
    Silences inForce = destination.connector().isArchive() ? Silences.NONE : silences.current();
    if (inForce == null) {
      return false;
    }
    DestinationSession current = session;
    if (current == null || current.isExpired()) {
      if (!reader.assignment().isEmpty()) {
        session = new DestinationSession(reader, kafka.alerts(), destination, inForce, meters);
      }
      return false;
    }
    busyUntil = current.busyUntil();
    return current.work(inForce);
  }

  private void endSession() {
    session = null;
    busyUntil = Instant.MIN;
    meters.show(DestinationMeters.Status.STANDBY);
  }

  private Map<String, Object> consumerSettings() {
    return Map.of(
        ConsumerConfig.GROUP_ID_CONFIG,
        kafka.topics().prefix() + ".notifier." + destination.name(),

        // A notifier that joins must not take the destination from one that is serving it.
        ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
        CooperativeStickyAssignor.class.getName(),
        ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
        8_000,
        ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
        1_000,
        ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG,
        300_000,
        ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
        5_000);
  }
}
