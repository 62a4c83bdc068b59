package dev.chunkwatch.kafka;

import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the committed records of our topics and passes them, decoded, to a handler for each topic.
 * Register the handlers, choose partitions with {@code assign} or {@code subscribe}, then read. One
 * thread uses a reader, and the handlers run on it.
 *
 * <p>A record without a key is ignored. One that can never be decoded, or for which the handler
 * throws {@link SerializationException} or {@link IllegalArgumentException}, is logged and skipped.
 * Any other failure, such as {@link SchemaRegistry.Unavailable}, is thrown and loses nothing: the
 * next read starts with the record that failed.
 */
public final class TopicReader implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TopicReader.class);
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(50);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration STALL_TIMEOUT = Duration.ofMillis(4L * KafkaCluster.TIMEOUT_MILLIS);

  private final KafkaCluster kafka;
  private final KafkaConsumer<String, byte[]> consumer;
  private final Map<String, Consumer<ConsumerRecord<String, byte[]>>> handlers = new HashMap<>();

  /** For a short read: the broker answers promptly when it has nothing more. */
  public TopicReader(KafkaCluster kafka) {
    this(kafka, Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 50));
  }

  /** With consumer settings that override the client file's, such as a group's name. */
  public TopicReader(KafkaCluster kafka, Map<String, ?> settings) {
    this.kafka = kafka;
    consumer = kafka.consumer(settings);
  }

  /** Sets the topic's handler. Records under other keys than {@code keys} are never decoded. */
  public <T extends SpecificRecordBase> void handle(
      Topic<T> topic, Predicate<String> keys, Consumer<TopicRecord<T>> handler) {
    handlers.put(
        topic.name(),
        record -> {
          if (record.key() != null && keys.test(record.key())) {
            T value = record.value() == null ? null : topic.decode(record.value());
            Instant time = Instant.ofEpochMilli(Math.max(0, record.timestamp()));
            handler.accept(
                new TopicRecord<>(record.key(), value, record.partition(), record.offset(), time));
          }
        });
  }

  /**
   * Lists the topic's partitions in order.
   *
   * @throws UnusableTopicException if there is no such topic
   */
  public List<TopicPartition> partitions(Topic<?> topic) {
    int count = consumer.partitionsFor(topic.name()).size();
    if (count == 0) {
      throw new UnusableTopicException(
          "Kafka at %s has no topic %s; a monitor or chunkwatch topics creates it"
              .formatted(kafka, topic));
    }
    return IntStream.range(0, count).mapToObj(topic::partition).toList();
  }

  /** The partition that a key hashes to. */
  public TopicPartition partitionOf(Topic<?> topic, String key) {
    return topic.partition(Topics.partitionOf(key, partitions(topic).size()));
  }

  /**
   * Reads only these. One already assigned keeps its position; a new one is read from its start.
   */
  public void assign(Collection<TopicPartition> partitions) {
    consumer.assign(partitions);
  }

  /** Reads only these partitions, each from its offset. */
  public void assign(Map<TopicPartition, Long> offsets) {
    consumer.assign(offsets.keySet());
    offsets.forEach(consumer::seek);
  }

  /** Joins the group that the settings name, which then assigns the partitions. */
  public void subscribe(Topic<?> topic, ConsumerRebalanceListener listener) {
    consumer.subscribe(List.of(topic.name()), listener);
  }

  /**
   * Handles the records that arrive within the time-out, and returns as soon as some have.
   *
   * @return the new position of each partition that has moved
   */
  public Map<TopicPartition, OffsetAndMetadata> poll(Duration timeout) {
    Deque<ConsumerRecord<String, byte[]>> unhandled = new ArrayDeque<>();
    var records = consumer.poll(timeout);
    records.forEach(unhandled::add);
    try {
      while (!unhandled.isEmpty()) {
        handleOrSkip(unhandled.getFirst());
        unhandled.removeFirst();
      }
      return records.nextOffsets();
    } finally {
      Map<TopicPartition, Long> rewind = new HashMap<>();
      for (ConsumerRecord<String, byte[]> record : unhandled) {
        rewind.putIfAbsent(new TopicPartition(record.topic(), record.partition()), record.offset());
      }
      rewind.forEach(consumer::seek);
    }
  }

  /** Reads at least all that has been committed so far. */
  public void readToEnd() {
    readTo(endOffsets(assignment()));
  }

  /**
   * Reads at least all records before these offsets.
   *
   * @throws TimeoutException if a partition makes no progress for a minute
   */
  public void readTo(Map<TopicPartition, Long> ends) {
    ends.forEach(
        (partition, end) -> {
          while (position(partition) < end) {
            advance(partition, () -> {});
          }
        });
  }

  /** Reads until a condition holds, and returns false if the deadline comes first. */
  public boolean readUntil(BooleanSupplier condition, Instant deadline) {
    while (!condition.getAsBoolean()) {
      if (MonotonicClock.hasPassed(deadline)) {
        return false;
      }
      poll(POLL_TIMEOUT);
    }
    return true;
  }

  /** Polls until the partition's position moves. */
  void advance(TopicPartition partition, Runnable beforeEachPoll) {
    long start = position(partition);
    Instant deadline = MonotonicClock.after(STALL_TIMEOUT);
    while (position(partition) == start) {
      if (MonotonicClock.hasPassed(deadline)) {
        throw new TimeoutException("no more records came from " + partition);
      }
      beforeEachPoll.run();
      poll(POLL_TIMEOUT);
    }
  }

  public Set<TopicPartition> assignment() {
    return consumer.assignment();
  }

  /** The offset of the next record to be handled. */
  public long position(TopicPartition partition) {
    return consumer.position(partition);
  }

  public void seek(TopicPartition partition, long offset) {
    consumer.seek(partition, offset);
  }

  /** A paused partition delivers no records, while polls keep the reader in its group. */
  public void setPaused(Collection<TopicPartition> partitions, boolean paused) {
    if (paused) {
      consumer.pause(partitions);
    } else {
      consumer.resume(partitions);
    }
  }

  /** How many offsets of the assigned partitions are known to be unread. */
  public long lag() {
    return assignment().stream().mapToLong(one -> consumer.currentLag(one).orElse(0)).sum();
  }

  /** Has the current or next blocking call throw WakeupException. Any thread may call it. */
  public void wakeUp() {
    consumer.wakeup();
  }

  public Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions) {
    return consumer.beginningOffsets(partitions);
  }

  /** For each partition, the offset after all that is committed. */
  public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
    return consumer.endOffsets(partitions);
  }

  /** Each partition's first record at or after its time. A partition with none is left out. */
  public Map<TopicPartition, OffsetAndTimestamp> offsetsAt(Map<TopicPartition, Instant> times) {
    Map<TopicPartition, Long> millis = new HashMap<>();
    times.forEach((partition, time) -> millis.put(partition, Math.max(0, time.toEpochMilli())));
    Map<TopicPartition, OffsetAndTimestamp> found = new HashMap<>(consumer.offsetsForTimes(millis));
    found.values().removeIf(Objects::isNull);
    return found;
  }

  /** The offsets that the group has stored. A partition with none is left out. */
  public Map<TopicPartition, OffsetAndMetadata> committed(Set<TopicPartition> partitions) {
    Map<TopicPartition, OffsetAndMetadata> found = new HashMap<>(consumer.committed(partitions));
    found.values().removeIf(Objects::isNull);
    return found;
  }

  public void commit(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
    consumer.commitSync(offsets, timeout);
  }

  public void commitAsync(
      Map<TopicPartition, OffsetAndMetadata> offsets, OffsetCommitCallback done) {
    consumer.commitAsync(offsets, done);
  }

  /** Whether it has a connection to any broker. Any thread may ask. */
  public boolean isConnected() {
    return KafkaCluster.metricTotal(consumer.metrics(), "connection-count") > 0;
  }

  /**
   * Leaves the group too: a static member would otherwise keep its partitions until it timed out.
   */
  @Override
  public void close() {
    consumer.close(
        CloseOptions.timeout(CLOSE_TIMEOUT)
            .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
  }

  private void handleOrSkip(ConsumerRecord<String, byte[]> record) {
    try {
      Objects.requireNonNull(handlers.get(record.topic()), "no handler is set").accept(record);
    } catch (SerializationException | IllegalArgumentException e) {
      LOG.warn("skipped record {} of {}: {}", record.offset(), record.topic(), e.getMessage());
    }
  }
}
