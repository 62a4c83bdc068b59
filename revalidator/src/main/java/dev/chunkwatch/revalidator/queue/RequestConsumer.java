package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.kafka.KafkaCluster;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntSupplier;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads one topic of requests as a member of a group. Its thread only polls and commits, so no
 * check, however long, costs it its place.
 */
public final class RequestConsumer {
  private static final Logger LOG = LoggerFactory.getLogger(RequestConsumer.class);
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration FAREWELL = Duration.ofSeconds(1);
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** Past this many unanswered requests, the rest wait in Kafka. */
  private static final int MAX_WAITING = 20_000;

  private final KafkaCluster kafka;
  private final String topic;
  private final Map<String, Object> settings = new HashMap<>();
  private final Function<String, RequestPartition> newInbox;
  private final IntSupplier unanswered;
  private final Thread poller = new Thread(this::serve, "chunkwatch-revalidator");
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile @Nullable Consumer<?, ?> member;
  private volatile long unread;

  /** Starts it. {@code newInbox} is given a partition's name. */
  public RequestConsumer(
      KafkaCluster kafka,
      String topic,
      String group,
      String host,
      Function<String, RequestPartition> newInbox,
      IntSupplier unanswered) {
    this.kafka = kafka;
    this.topic = topic;
    this.newInbox = newInbox;
    this.unanswered = unanswered;
    settings.put(ConsumerConfig.GROUP_ID_CONFIG, group);
    settings.put(
        ConsumerConfig.GROUP_INSTANCE_ID_CONFIG,
        "revalidator-" + host.replaceAll("[^A-Za-z0-9._-]", "_"));
    settings.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 200);
    settings.put(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, 4 << 20);
    // An eager assignor would take every partition away, and so cancel every check, on each join.
    settings.put(
        ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
        CooperativeStickyAssignor.class.getName());
    poller.setDaemon(true);
    poller.start();
  }

  /** Whether it has joined, and is still in touch with the group. */
  public boolean isMember() {
    Consumer<?, ?> consumer = member;
    return consumer != null && KafkaCluster.isInTouch(consumer);
  }

  public long unread() {
    return unread;
  }

  public void stop() {
    closed.countDown();
  }

  public void awaitEnd() {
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
        LOG.info("Another revalidator has taken this host's place in the group; joining beside it");
        settings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
      } catch (RuntimeException | OutOfMemoryError e) {
        LOG.warn("Cannot read {}, and will try again: {}", topic, e.toString());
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

  /** One consumer's time in the group, with an inbox per partition. */
  private final class Membership implements ConsumerRebalanceListener, AutoCloseable {
    private final Consumer<String, byte[]> consumer = kafka.consumer(settings);
    private final Map<TopicPartition, RequestPartition> inboxes = new HashMap<>();
    private final Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();

    void pollUntilClosed() {
      consumer.subscribe(List.of(topic), this);
      while (closed.getCount() > 0) {
        ConsumerRecords<String, byte[]> records = consumer.poll(POLL);
        for (ConsumerRecord<String, byte[]> record : records) {
          inbox(new TopicPartition(record.topic(), record.partition()))
              .accept(record.offset(), record.key(), record.value(), System.nanoTime());
        }
        records.nextOffsets().forEach((partition, next) -> inbox(partition).skipTo(next.offset()));
        if (unanswered.getAsInt() >= MAX_WAITING) {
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

    private RequestPartition inbox(TopicPartition partition) {
      return inboxes.computeIfAbsent(partition, key -> newInbox.apply(key.toString()));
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
        RequestPartition inbox = inboxes.get(partition);
        if (inbox != null) {
          offsets.put(partition, new OffsetAndMetadata(inbox.resumeAt()));
        }
      }
      return offsets;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      member = consumer;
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
        RequestPartition inbox = inboxes.remove(partition);
        if (inbox != null) {
          inbox.close();
        }
      }
    }

    @Override
    public void close() {
      member = null;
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
