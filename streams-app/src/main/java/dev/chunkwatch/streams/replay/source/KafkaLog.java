package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The log in Kafka, read by one consumer that is in no group. */
public final class KafkaLog implements IndexedLog, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaLog.class);

  /** A partition that is this far ahead of the others waits for them. */
  private static final int MAX_QUEUED = 2000;

  private static final Map<String, Object> TUNING =
      Map.of(
          ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
          10,
          ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
          2000,
          ConsumerConfig.RECEIVE_BUFFER_CONFIG,
          1 << 20,
          // If retention overtakes us, that must not pass for a quiet stretch.
          ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
          "none");

  private static final Duration USUAL_LAG = Duration.ofSeconds(30);

  /** A monitor that stops leaves its own last ticks, and their transactions' markers, unread. */
  private static final int LEFT_AT_A_STOP = 6;

  private final KafkaCluster kafka;
  private final Topic<Envelope> events;
  private final Topic<JobRecord> jobs;
  private final KafkaConsumer<String, byte[]> consumer;

  public KafkaLog(KafkaCluster kafka) {
    this.kafka = kafka;
    events = kafka.events();
    jobs = kafka.jobs();
    consumer = kafka.consumer(TUNING);
  }

  @Override
  public Map<String, Object> index(@Nullable String job, Predicate<String> keys) {
    int count = partitionsOf(jobs);
    List<TopicPartition> partitions =
        (job == null
                ? IntStream.range(0, count)
                : IntStream.of(Topics.partitionOf(Topics.jobNameOf(job), count)))
            .mapToObj(number -> new TopicPartition(jobs.name(), number))
            .toList();
    Reading reading =
        new Reading(consumer.beginningOffsets(partitions), consumer.endOffsets(partitions), keys);
    Map<String, Object> latest = new HashMap<>();
    for (TopicPartition partition : partitions) {
      for (var next = reading.next(partition); next != null; next = reading.next(partition)) {
        try {
          latest.put(next.key(), next.value() == null ? null : jobs.decode(next.value()).getBody());
        } catch (SerializationException e) {
          skip(next, e);
        }
      }
    }
    latest.values().removeIf(Objects::isNull);
    return latest;
  }

  @Override
  public boolean isIndexBehind() {
    Map<TopicPartition, OffsetAndMetadata> read;
    try (Admin admin = kafka.admin()) {
      var group = admin.listConsumerGroupOffsets(kafka.topics().monitorGroup());
      read = group.partitionsToOffsetAndMetadata().get();
    } catch (ExecutionException e) {
      LOG.debug("cannot tell how far the monitors are", e);
      return false;
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
    Instant due = Instant.now().minus(USUAL_LAG);
    Map<Integer, Instant> times = new HashMap<>();
    IntStream.range(0, partitions()).forEach(number -> times.put(number, due));
    return seek(times).entrySet().stream()
        .anyMatch(
            place -> {
              OffsetAndMetadata next = read.get(ofLog(place.getKey()));
              return place.getValue().offset()
                  > (next == null ? 0 : next.offset()) + LEFT_AT_A_STOP;
            });
  }

  @Override
  public int partitions() {
    return partitionsOf(events);
  }

  @Override
  public Map<Integer, Position> seek(Map<Integer, Instant> times) {
    Map<TopicPartition, Long> wanted = new HashMap<>();
    times.forEach((number, time) -> wanted.put(ofLog(number), Math.max(0, time.toEpochMilli())));
    Map<TopicPartition, Long> ends = consumer.endOffsets(wanted.keySet());
    Map<TopicPartition, OffsetAndTimestamp> found = consumer.offsetsForTimes(wanted);
    Map<Integer, Position> places = new HashMap<>();
    ends.forEach(
        (partition, end) -> {
          OffsetAndTimestamp record = found.get(partition);
          places.put(
              partition.partition(),
              record == null || record.offset() >= end
                  ? new Position(end, null)
                  : new Position(record.offset(), Instant.ofEpochMilli(record.timestamp())));
        });
    return places;
  }

  @Override
  public Cursor read(Map<Integer, Long> offsets, Instant until, Predicate<String> keys) {
    Map<TopicPartition, Long> starts = new HashMap<>();
    Map<Integer, Instant> after = new HashMap<>();
    offsets.forEach(
        (number, offset) -> {
          starts.put(ofLog(number), offset);
          after.put(number, until.plusMillis(1));
        });
    Map<TopicPartition, Long> ends = new HashMap<>();
    seek(after).forEach((number, place) -> ends.put(ofLog(number), place.offset()));
    Reading reading = new Reading(starts, ends, keys);
    return number -> nextEntry(reading, ofLog(number));
  }

  @Override
  public void close() {
    consumer.close();
  }

  private @Nullable EventLogRecord nextEntry(Reading reading, TopicPartition partition) {
    for (var next = reading.next(partition); next != null; next = reading.next(partition)) {
      try {
        if (next.value() != null) {
          return new EventLogRecord(
              next.partition(),
              next.offset(),
              Instant.ofEpochMilli(Math.max(0, next.timestamp())),
              Key.parse(next.key()),
              events.decode(next.value()).getBody());
        }
      } catch (SerializationException | IllegalArgumentException deadLetter) {
        skip(next, deadLetter);
      }
    }
    return null;
  }

  private int partitionsOf(Topic<?> topic) {
    int count = consumer.partitionsFor(topic.name()).size();
    if (count == 0) {
      throw new NoHistoryException("Kafka has no topic " + topic + "; a monitor creates it");
    }
    return count;
  }

  private TopicPartition ofLog(int number) {
    return new TopicPartition(events.name(), number);
  }

  private static void skip(ConsumerRecord<?, ?> record, RuntimeException why) {
    LOG.warn("skipped record {} of {}: {}", record.offset(), record.topic(), why.getMessage());
  }

  /** Ranges of several partitions, each taken at its own pace. Other keys are never decoded. */
  private final class Reading {
    private final Map<TopicPartition, Long> ends;
    private final Predicate<String> keys;
    private final Map<TopicPartition, Deque<ConsumerRecord<String, byte[]>>> queues =
        new HashMap<>();

    Reading(
        Map<TopicPartition, Long> starts, Map<TopicPartition, Long> ends, Predicate<String> keys) {
      this.ends = ends;
      this.keys = keys;
      consumer.assign(starts.keySet());
      starts.forEach(consumer::seek);
    }

    @Nullable ConsumerRecord<String, byte[]> next(TopicPartition partition) {
      long progressAt = System.nanoTime();
      while (queue(partition).isEmpty() && !isRead(partition)) {
        long position = consumer.position(partition);
        poll();
        if (consumer.position(partition) != position) {
          progressAt = System.nanoTime();
        } else if ((System.nanoTime() - progressAt) / 1_000_000 > 4 * KafkaCluster.TIMEOUT_MILLIS) {
          throw new TimeoutException("no more records came from " + partition);
        }
      }
      return queue(partition).poll();
    }

    private void poll() {
      for (TopicPartition partition : ends.keySet()) {
        if (isRead(partition) || queue(partition).size() > MAX_QUEUED) {
          consumer.pause(List.of(partition));
        } else {
          consumer.resume(List.of(partition));
        }
      }
      var records = consumer.poll(Duration.ofMillis(20));
      for (TopicPartition partition : records.partitions()) {
        long end = Objects.requireNonNull(ends.get(partition));
        for (ConsumerRecord<String, byte[]> record : records.records(partition)) {
          if (record.offset() < end && record.key() != null && keys.test(record.key())) {
            queue(partition).add(record);
          }
        }
      }
    }

    private boolean isRead(TopicPartition partition) {
      return consumer.position(partition) >= Objects.requireNonNull(ends.get(partition));
    }

    private Deque<ConsumerRecord<String, byte[]>> queue(TopicPartition partition) {
      return queues.computeIfAbsent(partition, unused -> new ArrayDeque<>());
    }
  }
}
