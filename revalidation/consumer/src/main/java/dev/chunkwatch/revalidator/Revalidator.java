package dev.chunkwatch.revalidator;

import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Topics;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers each request of the requests topic at least once, on the events topic and under the same
 * key. One thread only polls and commits, so no check, however long, costs it its place in the
 * group.
 */
public final class Revalidator implements Role {
  private static final Logger LOG = LoggerFactory.getLogger(Revalidator.class);
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration FAREWELL = Duration.ofSeconds(1);
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** Past this many unanswered requests, the rest wait in Kafka. */
  private static final int MOST_WAITING = 20_000;

  private final Destination kafka;
  private final Map<String, Object> consumerSettings;
  private final AnswerSender sender;
  private final Dispatcher dispatcher;
  private final PageStore pages = new PageStore();
  private final Thread poller = new Thread(this::serve, "chunkwatch-revalidator");
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile boolean member;
  private volatile long unread;

  /** Nothing is read until {@link #start}. */
  public Revalidator(Destination kafka, RevalidatorConfig config, MeterRegistry meters) {
    this.kafka = kafka;
    consumerSettings = consumerSettings(kafka.topics(), config);
    sender = new AnswerSender(kafka);
    dispatcher =
        new Dispatcher(
            new Examiner(config),
            config.threads(),
            (key, answer, whenSent) -> {
              if (answer.getBody() instanceof Verdict verdict) {
                String word = AlertJson.word(verdict.getOutcome());
                meters.counter("chunkwatch.verdicts", "verdict", word).increment();
              }
              sender.send(key, answer, whenSent);
            });
    Gauge.builder("chunkwatch.revalidation.backlog", () -> dispatcher.unanswered() + unread)
        .description("Requests in hand, and records of the requests topic not yet read")
        .register(meters);
    for (Outcome outcome : Outcome.values()) {
      Counter.builder("chunkwatch.verdicts")
          .description("Verdicts given")
          .tag("verdict", AlertJson.word(outcome))
          .register(meters);
    }
    poller.setDaemon(true);
  }

  /** Returns at once. A broker that is not there yet is waited for. */
  public void start() {
    poller.start();
  }

  @Override
  public boolean isReady() {
    return member;
  }

  /** Whether a request has been read whose answer Kafka has not acknowledged. */
  @Override
  public boolean isBusy() {
    return dispatcher.unanswered() > 0;
  }

  /**
   * Abandons running checks. Their requests are not committed, so the next revalidator has them.
   */
  @Override
  public void close() {
    closed.countDown();
    dispatcher.close();
    sender.close();
    try {
      poller.join(FAREWELL.multipliedBy(3).toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void serve() {
    do {
      try (Membership membership = new Membership()) {
        membership.pollUntilClosed();
      } catch (FencedInstanceIdException e) {
        LOG.warn("Another revalidator has taken this host's place in the group; joining beside it");
        consumerSettings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
      } catch (RuntimeException | OutOfMemoryError e) {
        LOG.warn("Cannot read {}, and will try again: {}", kafka.requests(), e.toString());
      }
    } while (!awaitClosed());
  }

  private boolean awaitClosed() {
    try {
      return closed.await(RETRY.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      return true;
    }
  }

  private static Map<String, Object> consumerSettings(Topics topics, RevalidatorConfig config) {
    Map<String, Object> settings = new HashMap<>();
    String instance = "revalidator-" + config.host().replaceAll("[^A-Za-z0-9._-]", "_");
    settings.put(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, instance);
    settings.put(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, "15000");
    settings.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, "200");
    settings.put(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, "4194304");
    settings.put(ConsumerConfig.GROUP_ID_CONFIG, topics.prefix() + ".revalidator");
    settings.put(ConsumerConfig.GROUP_PROTOCOL_CONFIG, "classic");
    // An eager assignor would take every partition away, and so cancel every check, on each join.
    settings.put(
        ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
        CooperativeStickyAssignor.class.getName());
    return settings;
  }

  /** One consumer's time in the group, with an inbox per partition. */
  private final class Membership implements ConsumerRebalanceListener, AutoCloseable {
    private final Consumer<String, byte[]> consumer = kafka.consumer(consumerSettings);
    private final Map<TopicPartition, Inbox> inboxes = new HashMap<>();
    private final Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();

    void pollUntilClosed() {
      consumer.subscribe(List.of(kafka.requests().name()), this);
      while (closed.getCount() > 0) {
        ConsumerRecords<String, byte[]> records = consumer.poll(POLL);
        for (ConsumerRecord<String, byte[]> record : records) {
          inbox(new TopicPartition(record.topic(), record.partition()))
              .accept(record.offset(), record.key(), record.value(), System.nanoTime());
        }
        records.nextOffsets().forEach((partition, next) -> inbox(partition).skipTo(next.offset()));
        if (dispatcher.unanswered() >= MOST_WAITING) {
          consumer.pause(consumer.assignment());
        } else if (!consumer.paused().isEmpty()) {
          consumer.resume(consumer.paused());
        }
        inboxes.values().forEach(inbox -> inbox.forgetStrayPages(System.nanoTime()));
        commitProgress();
        unread =
            consumer.assignment().stream()
                .mapToLong(one -> consumer.currentLag(one).orElse(0))
                .sum();
      }
    }

    private Inbox inbox(TopicPartition partition) {
      return inboxes.computeIfAbsent(
          partition, key -> new Inbox(key.toString(), kafka.requests()::decode, pages, dispatcher));
    }

    private void commitProgress() {
      Map<TopicPartition, OffsetAndMetadata> offsets = answered(inboxes.keySet());
      offsets.entrySet().removeAll(committed.entrySet());
      if (!offsets.isEmpty()) {
        committed.putAll(offsets);
        consumer.commitAsync(
            offsets,
            (sent, failure) -> {
              if (failure != null) {
                committed.clear();
              }
            });
      }
    }

    private Map<TopicPartition, OffsetAndMetadata> answered(Collection<TopicPartition> partitions) {
      Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
      for (TopicPartition partition : partitions) {
        Inbox inbox = inboxes.get(partition);
        if (inbox != null) {
          offsets.put(partition, new OffsetAndMetadata(inbox.resumeAt()));
        }
      }
      return offsets;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      member = true;
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      try {
        consumer.commitSync(answered(partitions), FAREWELL);
      } catch (KafkaException e) {
        LOG.debug("Some requests will be answered twice", e);
      }
      onPartitionsLost(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      for (TopicPartition partition : partitions) {
        committed.remove(partition);
        Inbox inbox = inboxes.remove(partition);
        if (inbox != null) {
          inbox.close();
        }
      }
    }

    @Override
    public void close() {
      member = false;
      try {
        // A static member that stayed would keep its partitions from the others until it timed out.
        consumer.close(
            CloseOptions.timeout(FAREWELL)
                .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
      } finally {
        onPartitionsLost(Set.copyOf(inboxes.keySet()));
      }
    }
  }
}
