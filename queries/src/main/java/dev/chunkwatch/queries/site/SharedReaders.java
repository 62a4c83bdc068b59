package dev.chunkwatch.queries.site;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.records.KafkaSource;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/**
 * Reads for all of an agent's callers. It keeps a reader for the next question, because a command
 * that waits asks several times a second.
 */
final class SharedReaders {
  private static final Duration MAX_IDLE = Duration.ofSeconds(30);

  /** A reader's next request waits behind its last fetch, so that must be short. */
  private static final Map<String, Integer> SETTINGS =
      Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 10);

  private record Idle(TopicReader reader, KafkaCluster kafka, Instant until) {}

  private final Supplier<KafkaCluster> kafka;

  /** The latest first. */
  private final Deque<Idle> idle = new ConcurrentLinkedDeque<>();

  SharedReaders(Supplier<KafkaCluster> kafka) {
    this.kafka = kafka;
  }

  KafkaCluster kafka() {
    return kafka.get();
  }

  /** As {@link KafkaSource#readOnce}. */
  <T extends SpecificRecordBase> Map<Integer, Long> read(
      RecordQuery<T> query, Map<Integer, Long> offsets, Consumer<TopicRecord<T>> handler) {
    Idle last = idle.pollFirst();
    KafkaCluster cluster = last == null ? kafka.get() : last.kafka();
    TopicReader reader = last == null ? new TopicReader(cluster, SETTINGS) : last.reader();
    try {
      Map<Integer, Long> next = new KafkaSource(cluster).readOnce(reader, query, offsets, handler);
      idle.addFirst(new Idle(reader, cluster, MonotonicClock.after(MAX_IDLE)));
      return next;
    } catch (RuntimeException e) {
      reader.close();
      throw e;
    }
  }

  /** The latest value of each key that a query selects and that is wanted. */
  <T extends SpecificRecordBase> Map<String, T> latest(RecordQuery<T> query, Predicate<T> wanted) {
    Map<String, T> latest = new HashMap<>();
    read(
        query,
        Map.of(),
        record -> {
          T value = record.value();
          latest.compute(
              record.key(), (key, old) -> value != null && wanted.test(value) ? value : null);
        });
    return latest;
  }

  void closeIdle() {
    for (Idle one : List.copyOf(idle)) {
      if (MonotonicClock.hasPassed(one.until()) && idle.remove(one)) {
        one.reader().close();
      }
    }
  }
}
