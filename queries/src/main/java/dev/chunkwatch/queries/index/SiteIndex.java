package dev.chunkwatch.queries.index;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.MonotonicClock;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the monitor's topics into an index, and finds records in it. Before each read it asks
 * Kafka where the topics end and reads that far, so a read has everything that was committed before
 * it, or fails.
 */
public final class SiteIndex implements RecordSource, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SiteIndex.class);

  /** Raise it when {@link IndexStore}, {@link EncodedRecord} or the terms change. */
  private static final int VERSION = 1;

  /** How often it makes a round that nobody has asked for, to notice an outage of Kafka. */
  private static final Duration IDLE_INTERVAL = Duration.ofSeconds(5);

  private static final Duration POLL_TIMEOUT = Duration.ofMillis(250);
  private static final Duration EXPIRY_INTERVAL = Duration.ofMinutes(1);

  /** How long a read waits for the index to catch up. */
  public static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(5);

  /** A new record ends a fetch at once, so a long wait only keeps an idle process quiet. */
  private static final Map<String, Integer> READER_SETTINGS =
      Map.of(
          ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 4000,
          ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, 8000);

  private final KafkaCluster kafka;
  private final Path folder;
  private final RequestAppender requests;
  private final @Nullable IndexListener listener;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread thread = new Thread(this::run, "index");
  private final Map<TopicPartition, Long> healthOffsets = new HashMap<>();
  private final IndexRounds rounds = new IndexRounds();
  private volatile IndexContents contents;

  /**
   * How far the index has come.
   *
   * @param asOf everything that was committed by then has been read; null at first
   * @param problem why the latest attempt to read failed; null if it did not
   */
  public record IndexProgress(@Nullable Instant asOf, @Nullable String problem) {}

  /**
   * Makes an index in a folder that no other process uses. Without a listener it continues from the
   * last index there. With one it starts empty, so that the listener gets every record.
   */
  public SiteIndex(KafkaCluster kafka, Path folder, @Nullable IndexListener listener) {
    this.kafka = kafka;
    this.folder = folder;
    requests = new RequestAppender(kafka);
    this.listener = listener;
    contents = new IndexContents(kafka, folder);
    thread.setDaemon(true);
  }

  /** Differs between two programs that could not use each other's index. */
  public static String format(KafkaCluster kafka) {
    int schemas =
        RecordType.ALL.stream().map(type -> type.codec().schema().toString()).toList().hashCode();
    return "%d/%08x/%s".formatted(VERSION, schemas, kafka.topics().prefix());
  }

  /** Starts to read the topics, and goes on through any outage. */
  public SiteIndex start() {
    thread.start();
    return this;
  }

  public IndexProgress progress() {
    return rounds.progress();
  }

  /** Reads a query's records, still encoded. */
  public interface EncodedReader {
    /** As {@link RecordStream#catchUp}. Returns each partition's next offset. */
    Map<Integer, Long> catchUp(Consumer<byte[]> each);
  }

  public EncodedReader openEncoded(RecordQuery<?> query) {
    IndexContents.IndexCursor cursor = contents.new IndexCursor(query);
    return each -> {
      rounds.awaitRound(CATCH_UP_TIMEOUT);
      return cursor.read(each);
    };
  }

  /** Finds what has been read so far, which in an outage is out of date. No gate may use it. */
  public <T extends SpecificRecordBase> List<T> findPossiblyStale(RecordQuery<T> query) {
    List<T> found = new ArrayList<>();
    contents.new IndexCursor(query)
        .read(
            encoded ->
                Optional.ofNullable(EncodedRecord.decode(query.type().codec(), encoded).value())
                    .ifPresent(found::add));
    return found;
  }

  @Override
  public <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
    IndexContents.IndexCursor cursor = contents.new IndexCursor(query);
    return new RecordStream() {
      private long arrivalsSeen = -1;

      @Override
      public void catchUp() {
        rounds.awaitRound(CATCH_UP_TIMEOUT);
        read();
      }

      @Override
      public void poll() {
        if (progress().problem() != null) {
          LockSupport.parkNanos(POLL_TIMEOUT.toNanos());
        } else if (arrivalsSeen < 0) {
          catchUp();
        } else {
          rounds.awaitArrival(arrivalsSeen, POLL_TIMEOUT);
          read();
        }
      }

      private void read() {
        arrivalsSeen = rounds.arrivals();
        cursor.read(encoded -> handler.accept(EncodedRecord.decode(query.type().codec(), encoded)));
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public HistoryLedger history() {
    return HistoryLedger.of(kafka);
  }

  @Override
  public void append(List<? extends Map.Entry<String, ?>> keysAndBodies)
      throws InterruptedException {
    requests.append(keysAndBodies);
  }

  @Override
  public void close() {
    closed.countDown();
    rounds.close();
    requests.close();
    thread.interrupt();
    try {
      thread.join(CATCH_UP_TIMEOUT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    contents.close();
  }

  private void run() {
    contents.open(listener == null);
    Retries retries = new Retries(RetryPolicy.DEFAULT, "read the topics into the index");
    while (closed.getCount() > 0) {
      // On the reader's own connection, a question would wait behind its fetch.
      try (TopicReader reader = new TopicReader(kafka, READER_SETTINGS);
          TopicReader asker = new TopicReader(kafka, READER_SETTINGS)) {
        follow(reader, asker, retries);
      } catch (RuntimeException e) {
        if (closed.getCount() > 0) {
          rounds.fail(kafka.describeFailure(e));
          waitToRetry(retries, e);
        }
      }
    }
  }

  private void waitToRetry(Retries retries, RuntimeException failure) {
    try {
      retries.waitAfter(failure, closed);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void follow(TopicReader reader, TopicReader asker, Retries retries) {
    IndexListener told = listener;
    handle(reader, RecordType.FILES, told == null ? null : told::putFile);
    handle(reader, RecordType.JOBS, told == null ? null : told::putJob);
    handle(reader, RecordType.ALERTS, told == null ? null : told::putAlert);
    handle(reader, RecordType.SILENCES, null);
    if (told != null) {
      reader.handle(
          kafka.health(),
          key -> true,
          record -> {
            healthOffsets.put(kafka.health().partition(record.partition()), record.offset() + 1);
            told.putHealth(record.key(), record.value());
          });
    }
    // A reader keeps its list of partitions only for the topics that it is assigned.
    List<TopicPartition> known = partitions(asker);
    known.addAll(told == null ? List.of() : asker.partitions(kafka.events()));
    asker.assign(known);
    Instant nextExpiry = MonotonicClock.now();
    while (closed.getCount() > 0) {
      try {
        long round = rounds.start();
        Instant asked = Instant.now();
        readToEnd(reader, asker);
        if (MonotonicClock.hasPassed(nextExpiry)) {
          contents.expireAlerts(asker.beginningOffsets(asker.partitions(kafka.alerts())));
          nextExpiry = MonotonicClock.after(EXPIRY_INTERVAL);
        }
        rounds.finish(round, asked);
        retries.succeeded();
        readUntilAsked(reader);
      } catch (WakeupException e) {
        // Somebody wants a round.
      }
    }
  }

  private void readUntilAsked(TopicReader reader) {
    Instant nextRound = MonotonicClock.after(IDLE_INTERVAL);
    while (!MonotonicClock.hasPassed(nextRound) && rounds.mayWait(reader::wakeUp)) {
      Duration left = Duration.between(MonotonicClock.now(), nextRound);
      if (!reader.poll(left.abs().plusMillis(1)).isEmpty()) {
        rounds.noteArrival();
      }
    }
  }

  private <T extends SpecificRecordBase> void handle(
      TopicReader reader, RecordType<T> type, @Nullable BiConsumer<String, @Nullable T> told) {
    reader.handle(
        type.topic().apply(kafka),
        key -> true,
        record -> {
          contents.put(type, record);
          if (told != null) {
            told.accept(record.key(), record.value());
          }
        });
  }

  private List<TopicPartition> partitions(TopicReader asker) {
    List<TopicPartition> partitions = new ArrayList<>();
    RecordType.ALL.forEach(type -> partitions.addAll(asker.partitions(type.topic().apply(kafka))));
    if (listener != null) {
      partitions.addAll(asker.partitions(kafka.health()));
    }
    return partitions;
  }

  private void readToEnd(TopicReader reader, TopicReader asker) {
    List<TopicPartition> partitions = partitions(asker);
    if (listener != null) {
      listener.setPartitionCount(asker.partitions(kafka.events()).size());
    }
    Map<TopicPartition, Long> ends = asker.endOffsets(partitions);
    Map<TopicPartition, Long> offsets = new HashMap<>(contents.offsets());
    if (offsets.entrySet().stream()
        .anyMatch(at -> at.getValue() > ends.getOrDefault(at.getKey(), 0L))) {
      LOG.warn("Kafka has less than the index has read, so the index is built again");
      contents.discard("its topics have been replaced");
      contents.close();
      contents = new IndexContents(kafka, folder);
      contents.open(false);
      healthOffsets.clear();
      reader.assign(asker.beginningOffsets(partitions));
    } else if (!reader.assignment().equals(Set.copyOf(partitions))) {
      reader.assign(partitions);
      offsets.putAll(healthOffsets);
      offsets.keySet().retainAll(partitions);
      offsets.forEach(reader::seek);
    }
    boolean behind =
        ends.entrySet().stream().anyMatch(end -> reader.position(end.getKey()) < end.getValue());
    if (behind) {
      reader.readTo(ends);
      rounds.noteArrival();
    }
  }
}
