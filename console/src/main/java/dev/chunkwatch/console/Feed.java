package dev.chunkwatch.console;

import com.fasterxml.jackson.databind.util.ClassUtil;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.queries.listing.Freshness;
import dev.chunkwatch.queries.listing.SiteListing;
import dev.chunkwatch.queries.listing.SystemHealth;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the board up with the monitors' topics, in no consumer group. Silence on a topic proves
 * nothing, so it asks every few seconds where the topics end, and vouches for the time of the last
 * answer that it has read up to.
 */
public final class Feed implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Feed.class);
  private static final Duration BETWEEN_QUESTIONS = Duration.ofSeconds(3);
  private static final Duration TIMEOUT = Duration.ofSeconds(8);
  private static final Duration STALE_AFTER = Duration.ofSeconds(20);

  private final KafkaCluster kafka;
  private final SiteListing board;
  private final Thread thread = new Thread(this::run, "console-feed");
  private final Map<TopicPartition, Long> next = new HashMap<>();
  private volatile boolean closed;
  private volatile int logPartitions;
  private volatile @Nullable Instant asOf;
  private volatile @Nullable String problem;

  Feed(KafkaCluster kafka, SiteListing board) {
    this.kafka = kafka;
    this.board = board;
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  Freshness freshness() {
    Instant time = asOf;
    String why = problem;
    Freshness.State state = Freshness.State.LOADING;
    if (time != null) {
      boolean recent = time.plus(STALE_AFTER).isAfter(Instant.now());
      state = recent && why == null ? Freshness.State.LIVE : Freshness.State.STALE;
    }
    return new Freshness(state, time, why, board.dropped());
  }

  /** As of our own last news: an outage of ours is not the monitors'. */
  SystemHealth checkup() {
    return board.checkup(logPartitions, Objects.requireNonNullElse(asOf, Instant.EPOCH));
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
  }

  /** Says why Kafka or its registry could not be used, as the end of a sentence. */
  public static String describe(KafkaCluster kafka, Throwable error) {
    Throwable reason = ClassUtil.getRootCause(error);
    return reason instanceof TimeoutException
        ? "Kafka at " + kafka + " does not answer"
        : Objects.requireNonNullElse(reason.getMessage(), reason.toString());
  }

  private void run() {
    while (!closed) {
      try {
        follow();
      } catch (RuntimeException e) {
        String why = describe(kafka, e);
        if (!closed && !why.equals(problem)) {
          LOG.warn("the console is not following the topics: {}", why);
        }
        problem = why;
      }
      try {
        Thread.sleep(1000);
      } catch (InterruptedException e) {
        return;
      }
    }
  }

  private void follow() {
    Consumer<String, byte[]> consumer = kafka.consumer(Map.of());
    try {
      while (!closed) {
        Instant asked = Instant.now();
        Instant nextQuestion = MonotonicClock.after(BETWEEN_QUESTIONS);
        assign(consumer);
        Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment(), TIMEOUT);
        while (!closed && !hasReached(consumer, ends)) {
          read(consumer);
        }
        asOf = asked;
        problem = null;
        while (!closed && !MonotonicClock.hasPassed(nextQuestion)) {
          read(consumer);
        }
      }
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private void assign(Consumer<String, byte[]> consumer) {
    logPartitions = partitionsOf(consumer, kafka.events()).size();
    List<TopicPartition> all = new ArrayList<>();
    for (Topic<?> topic : List.of(kafka.files(), kafka.jobs(), kafka.alerts(), kafka.health())) {
      all.addAll(partitionsOf(consumer, topic));
    }
    if (!consumer.assignment().containsAll(all)) {
      consumer.assign(all);
      next.keySet().retainAll(all);
      next.forEach(consumer::seek);
    }
  }

  private List<TopicPartition> partitionsOf(Consumer<String, byte[]> consumer, Topic<?> topic) {
    var partitions = consumer.partitionsFor(topic.name(), TIMEOUT);
    if (partitions.isEmpty()) {
      throw new KafkaException("Kafka has no topic " + topic + ", which a monitor creates");
    }
    return partitions.stream()
        .map(partition -> new TopicPartition(topic.name(), partition.partition()))
        .toList();
  }

  private static boolean hasReached(Consumer<?, ?> consumer, Map<TopicPartition, Long> ends) {
    return ends.entrySet().stream()
        .allMatch(end -> consumer.position(end.getKey(), TIMEOUT) >= end.getValue());
  }

  private void read(Consumer<String, byte[]> consumer) {
    for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofMillis(500))) {
      try {
        if (record.key() != null) {
          put(record);
        }
      } catch (SerializationException | IllegalArgumentException e) {
        LOG.warn("skipped record {} of {}: {}", record.offset(), record.topic(), e.getMessage());
      }
      next.put(new TopicPartition(record.topic(), record.partition()), record.offset() + 1);
    }
  }

  private void put(ConsumerRecord<String, byte[]> record) {
    String topic = record.topic();
    String key = record.key();
    if (topic.equals(kafka.topics().files())) {
      TargetSummary.Place place = new TargetSummary.Place(record.partition(), record.offset());
      board.putFile(key, value(kafka.files(), record), place);
    } else if (topic.equals(kafka.topics().jobs())) {
      board.putJob(key, value(kafka.jobs(), record));
    } else if (topic.equals(kafka.topics().alerts())) {
      board.putAlert(key, value(kafka.alerts(), record));
    } else {
      board.putHealth(key, value(kafka.health(), record));
    }
  }

  private static <T extends SpecificRecordBase> @Nullable T value(
      Topic<T> topic, ConsumerRecord<String, byte[]> record) {
    return record.value() == null ? null : topic.decode(record.value());
  }
}
