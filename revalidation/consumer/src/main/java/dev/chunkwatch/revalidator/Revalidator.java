package dev.chunkwatch.revalidator;

import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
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
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers each request of the requests topic at least once, on the events topic and under the same
 * key. One thread only polls and commits, so no check, however long, costs it its place in the
 * group.
 */
public final class Revalidator implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Revalidator.class);
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration FAREWELL = Duration.ofSeconds(1);
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** Past this many unanswered requests, the rest wait in Kafka. */
  private static final int MOST_WAITING = 20_000;

  private final Properties consumerSettings;
  private final Topics topics;
  private final AnswerSender sender;
  private final Dispatcher dispatcher;
  private final PageStore pages = new PageStore();
  private final Thread poller = new Thread(this::serve, "chunkwatch-revalidator");
  private final CountDownLatch closed = new CountDownLatch(1);

  /**
   * Nothing is read until {@link #start}.
   *
   * @param kafkaClient how to reach the cluster
   */
  public Revalidator(Properties kafkaClient, Topics topics, RevalidatorConfig config) {
    this.consumerSettings = consumerSettings(kafkaClient, topics, config);
    this.topics = topics;
    this.sender = new AnswerSender(kafkaClient, topics.events());
    this.dispatcher = new Dispatcher(new Examiner(config), config.threads(), sender::send);
    poller.setDaemon(true);
  }

  /** Returns at once. A broker that is not there yet is waited for. */
  public void start() {
    poller.start();
  }

  /** Whether a request has been read whose answer Kafka has not acknowledged. */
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
        LOG.warn("Cannot read {}, and will try again: {}", topics.requests(), e.toString());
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

  private static Properties consumerSettings(
      Properties client, Topics topics, RevalidatorConfig config) {
    Properties settings = new Properties();
    String instance = "revalidator-" + config.host().replaceAll("[^A-Za-z0-9._-]", "_");
    settings.put(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, instance);
    settings.put(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, "15000");
    settings.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, "200");
    settings.put(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, "4194304");
    settings.putAll(client);
    settings.put(ConsumerConfig.GROUP_ID_CONFIG, topics.prefix() + ".revalidator");
    settings.put(ConsumerConfig.GROUP_PROTOCOL_CONFIG, "classic");
    // An eager assignor would take every partition away, and so cancel every check, on each join.
    settings.put(
        ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
        CooperativeStickyAssignor.class.getName());
    settings.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
    settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false");
    settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
    settings.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, "false");
    return settings;
  }

  /** One consumer's time in the group, with an inbox per partition. */
  private final class Membership implements ConsumerRebalanceListener, AutoCloseable {
    private final Consumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(
            consumerSettings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    private final Map<TopicPartition, Inbox> inboxes = new HashMap<>();
    private final Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();

    void pollUntilClosed() {
      consumer.subscribe(List.of(topics.requests()), this);
      while (closed.getCount() > 0) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
        for (ConsumerRecord<byte[], byte[]> record : records) {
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
      }
    }

    private Inbox inbox(TopicPartition partition) {
      return inboxes.computeIfAbsent(
          partition, key -> new Inbox(key.toString(), pages, dispatcher));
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
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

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
