package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.Request;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.SchemaRegistry;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.routing.RevalidatorAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads one topic of requests as a member of a group. Its thread only polls and commits, so a long
 * check cannot get it dropped from the group.
 */
public final class RequestConsumer {
  private static final Logger LOG = LoggerFactory.getLogger(RequestConsumer.class);

  /** How long a poll waits while answers are yet to be committed, and while there is no work. */
  private static final Duration BUSY_POLL = Duration.ofMillis(200);

  private static final Duration IDLE_POLL = Duration.ofMinutes(1);
  private static final Duration COMMIT_INTERVAL = Duration.ofSeconds(1);
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(3);

  /** A site has thousands of agents, so each talks to Kafka seldom while it has no work. */
  private static final Map<String, Integer> AGENT_SETTINGS =
      Map.of(
          ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, 10_000,
          ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 45_000);

  private final KafkaCluster kafka;
  private final Topic<Request> topic;
  private final Map<String, Object> settings = new HashMap<>();
  private final RevalidatorAddress address;
  private final RequestTaker dispatcher;
  private final DigestPageStore pages;
  private final Retries retries;
  private final Thread poller = new Thread(this::serve, "chunkwatch-revalidator");
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile @Nullable TopicReader member;
  private volatile @Nullable TopicReader polling;
  private volatile long unread;

  /** Starts consuming the requests for that address. */
  public RequestConsumer(
      KafkaCluster kafka,
      RevalidatorAddress address,
      String host,
      DigestPageStore pages,
      RequestTaker dispatcher) {
    this.kafka = kafka;
    this.topic = address.topic(kafka);
    this.address = address;
    this.pages = pages;
    this.dispatcher = dispatcher;
    retries = new Retries(RetryPolicy.DEFAULT, "read " + topic);
    settings.put(ConsumerConfig.GROUP_ID_CONFIG, address.group(kafka.topics()));
    settings.put(
        ConsumerConfig.GROUP_INSTANCE_ID_CONFIG,
        "revalidator-" + host.replaceAll("[^A-Za-z0-9._-]", "_"));
    settings.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 200);
    settings.put(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, 4 << 20);
    long timeout =
        kafka.millis(ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG).orElse(KafkaCluster.ANSWER_MILLIS);
    settings.put(
        ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
        (int) Math.min(timeout, KafkaCluster.ANSWER_MILLIS) / 2);
    // An eager assignor would take every partition away, and so cancel every check, on each join.
    settings.put(
        ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
        CooperativeStickyAssignor.class.getName());
    if (address.agent()) {
      settings.putAll(AGENT_SETTINGS);
    }
    poller.setDaemon(true);
    poller.start();
  }

  /** Whether it has joined the group and is still connected. */
  public boolean isMember() {
    TopicReader reader = member;
    return reader != null && reader.isConnected();
  }

  public long unread() {
    return unread;
  }

  public void stop() {
    closed.countDown();
    TopicReader reader = polling;
    if (reader != null) {
      reader.wakeUp();
    }
  }

  public void awaitEnd() {
    try {
      poller.join(STOP_TIMEOUT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void serve() {
    try {
      while (closed.getCount() > 0) {
        joinAndPoll();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void joinAndPoll() throws InterruptedException {
    try (Membership membership = new Membership()) {
      membership.pollUntilClosed();
    } catch (WakeupException e) {
      // It has been stopped.
    } catch (FencedInstanceIdException e) {
      LOG.info("Another revalidator has taken this host's place in the group; joining beside it");
      settings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
    } catch (RuntimeException | OutOfMemoryError e) {
      retries.waitAfter(e, closed);
    }
  }

  /** One stay in the group, which ends with a failure or with closing. */
  private final class Membership implements ConsumerRebalanceListener, AutoCloseable {
    private final TopicReader reader = new TopicReader(kafka, settings);
    private final Map<TopicPartition, RequestPartition> partitionStates = new HashMap<>();
    private final Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();
    private long committedAt = System.nanoTime();
    private boolean full;

    void pollUntilClosed() throws InterruptedException {
      reader.handle(
          topic,
          address::covers,
          record ->
              requestsOf(topic.partition(record.partition())).accept(record, System.nanoTime()));
      reader.subscribe(topic, this);
      polling = reader;
      while (closed.getCount() > 0) {
        poll();
        pauseUnwanted();
        partitionStates.values().forEach(requests -> requests.forgetStrayPages(System.nanoTime()));
        commitProgress();
        unread = reader.lag();
      }
    }

    /** A site agent is given every partition, and reads only the one that has its host's key. */
    private void pauseUnwanted() {
      Set<TopicPartition> assigned = reader.assignment();
      Collection<TopicPartition> wanted = new ArrayList<>(assigned);
      full = dispatcher.isFull();
      if (full) {
        wanted.clear();
      } else if (address.agent() && !assigned.isEmpty()) {
        wanted.retainAll(Set.of(reader.partitionOf(topic, Objects.requireNonNull(address.host()))));
      }
      assigned.forEach(one -> reader.setPaused(Set.of(one), !wanted.contains(one)));
    }

    /** Stays in the group while the registry is away, so that running checks go on. */
    private void poll() throws InterruptedException {
      try {
        reader
            .poll(isIdle() ? IDLE_POLL : BUSY_POLL)
            .forEach((partition, next) -> requestsOf(partition).skipTo(next.offset()));
        retries.succeeded();
      } catch (SchemaRegistry.Unavailable e) {
        retries.waitAfter(e, closed);
      }
    }

    private boolean isIdle() {
      return !full
          && partitionStates.values().stream().allMatch(RequestPartition::isAnswered)
          && committed.equals(answered(partitionStates.keySet()));
    }

    private RequestPartition requestsOf(TopicPartition partition) {
      return partitionStates.computeIfAbsent(
          partition, unused -> new RequestPartition(address, pages, dispatcher));
    }

    private void commitProgress() {
      if (System.nanoTime() - committedAt < COMMIT_INTERVAL.toNanos()) {
        return;
      }
      committedAt = System.nanoTime();
      Map<TopicPartition, OffsetAndMetadata> offsets = answered(partitionStates.keySet());
      offsets.entrySet().removeAll(committed.entrySet());
      if (!offsets.isEmpty()) {
        committed.putAll(offsets);
        reader.commitAsync(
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
        RequestPartition requests = partitionStates.get(partition);
        if (requests != null) {
          offsets.put(partition, new OffsetAndMetadata(requests.resumeAt()));
        }
      }
      return offsets;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      pauseUnwanted();
      member = reader;
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      try {
        reader.commit(answered(partitions), COMMIT_TIMEOUT);
      } catch (KafkaException e) {
        LOG.debug("Some requests will be answered twice", e);
      }
      onPartitionsLost(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      for (TopicPartition partition : partitions) {
        committed.remove(partition);
        RequestPartition requests = partitionStates.remove(partition);
        if (requests != null) {
          requests.close();
        }
      }
    }

    @Override
    public void close() {
      member = null;
      try {
        reader.close();
      } finally {
        onPartitionsLost(Set.copyOf(partitionStates.keySet()));
      }
    }
  }
}
