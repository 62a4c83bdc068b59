package dev.chunkwatch.connectors.delivery;

import com.fasterxml.jackson.databind.util.ClassUtil;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.SchemaRegistry;
import dev.chunkwatch.schemas.MonotonicClock;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One destination's member of its consumer group. The topic has one partition, so of all the
 * notifiers that know the destination one serves it and the others stand by.
 */
public final class DestinationConsumer implements Runnable, ConsumerRebalanceListener {
  private static final Logger LOG = LoggerFactory.getLogger(DestinationConsumer.class);
  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration HURRIED_POLL = Duration.ofMillis(20);
  private static final Duration RETRY = Duration.ofSeconds(2);
  private static final Duration FAREWELL = Duration.ofSeconds(1);

  private final KafkaCluster kafka;
  private final AlertDestination outlet;
  private final DestinationMeters meters;
  private final CountDownLatch closed;
  private final CompletableFuture<Throwable> failure;
  private volatile boolean member;
  private volatile @Nullable DestinationSession tenure;
  private volatile Instant busyUntil = Instant.MIN;
  private String lastTrouble = "";

  public DestinationConsumer(
      KafkaCluster kafka,
      AlertDestination outlet,
      MeterRegistry registry,
      CountDownLatch closed,
      CompletableFuture<Throwable> failure) {
    this.kafka = kafka;
    this.outlet = outlet;
    this.closed = closed;
    this.failure = failure;
    meters = new DestinationMeters(outlet.name(), registry);
  }

  public boolean isReady() {
    return member;
  }

  public boolean isBusy() {
    return !MonotonicClock.hasPassed(busyUntil);
  }

  public long firing(Severity severity) {
    DestinationSession current = tenure;
    return current == null ? 0 : current.firing(severity);
  }

  @Override
  public void run() {
    try {
      do {
        try {
          join();
        } catch (KafkaException e) {
          complain(e);
        }
      } while (!pause());
    } catch (InterruptedException e) {
      LOG.debug("left a message to {} for the next notifier", outlet.name(), e);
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
      resign();
    }
  }

  private void join() throws InterruptedException {
    Consumer<String, byte[]> consumer = kafka.consumer(consumerSettings());
    try {
      String topic = kafka.topics().alerts();
      int partitions = consumer.partitionsFor(topic).size();
      if (partitions == 0) {
        throw new KafkaException("there is no such topic yet; a monitor creates it");
      } else if (partitions > 1) {
        throw new IllegalStateException(
            "%s has %d partitions, and a notifier needs it to have one"
                .formatted(topic, partitions));
      }
      consumer.subscribe(List.of(topic), this);
      boolean hurry = false;
      while (closed.getCount() > 0) {
        hurry = serve(consumer, consumer.poll(hurry ? HURRIED_POLL : POLL));
      }
    } finally {
      member = false;
      resign();
      consumer.close(CloseOptions.timeout(FAREWELL));
    }
  }

  private boolean serve(Consumer<String, byte[]> consumer, ConsumerRecords<String, byte[]> records)
      throws InterruptedException {
    DestinationSession current = tenure;
    if (current == null || current.isOver()) {
      if (!consumer.assignment().isEmpty()) {
        // It seeks to the beginning, so these records come again.
        tenure = new DestinationSession(consumer, kafka.alerts(), outlet, meters);
      }
      return false;
    }
    try {
      current.read(records);
      lastTrouble = "";
    } catch (SchemaRegistry.Unavailable e) {
      complain(e);
      pause();
    }
    busyUntil = current.busyUntil();
    return current.work();
  }

  private void resign() {
    tenure = null;
    busyUntil = Instant.MIN;
    meters.show(DestinationMeters.Standing.ELSEWHERE);
  }

  /** Returns true, and at once, if the notifier is closed. */
  private boolean pause() throws InterruptedException {
    return closed.await(RETRY.toMillis(), TimeUnit.MILLISECONDS);
  }

  private void complain(KafkaException error) {
    String trouble = String.valueOf(ClassUtil.getRootCause(error).getMessage());
    if (closed.getCount() > 0 && !trouble.equals(lastTrouble)) {
      LOG.warn(
          "cannot read {} for {}, and will try again: {}", kafka.alerts(), outlet.name(), trouble);
    }
    lastTrouble = trouble;
  }

  private Map<String, Object> consumerSettings() {
    return Map.of(
        ConsumerConfig.GROUP_ID_CONFIG,
        kafka.topics().prefix() + ".notifier." + outlet.name(),
        ConsumerConfig.GROUP_PROTOCOL_CONFIG,
        "classic",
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
