package dev.chunkwatch.queries.records;

import dev.chunkwatch.avro.PartitionOffsets;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Finds records in their topic, for a command that has no socket to ask. In a large topic it reads
 * only the offsets that an index names. If no index answers, it reads one partition of the jobs
 * topic, the recent part of the files topic if that is enough, and the whole alerts topic.
 */
public final class KafkaSource implements RecordSource {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(50);

  /** Reading this many records costs about as much as asking an index. */
  public static final int MAX_SCANNED_RECORDS = 20_000;

  /** A shorter stretch is read through, since it may have been fetched already. */
  private static final int MIN_SKIPPED_RECORDS = 1000;

  private final KafkaCluster kafka;
  private final IndexLookup lookup;

  public KafkaSource(KafkaCluster kafka) {
    this.kafka = kafka;
    lookup = new IndexLookup(kafka);
  }

  public KafkaCluster kafka() {
    return kafka;
  }

  @Override
  public <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
    return resume(query, Map.of(), handler);
  }

  /** Continues another source's stream. {@code offsets} has each partition's next offset. */
  public <T extends SpecificRecordBase> RecordStream resume(
      RecordQuery<T> query, Map<Integer, Long> offsets, Consumer<TopicRecord<T>> handler) {
    try {
      return new KafkaStream<>(new TopicReader(kafka), query, offsets, handler);
    } catch (KafkaException e) {
      throw failure(e);
    }
  }

  /**
   * Catches up once with the caller's reader, which it leaves unassigned.
   *
   * @param offsets each partition's next offset; empty to begin
   * @return the offsets to go on from
   */
  public <T extends SpecificRecordBase> Map<Integer, Long> readOnce(
      TopicReader reader,
      RecordQuery<T> query,
      Map<Integer, Long> offsets,
      Consumer<TopicRecord<T>> handler) {
    new KafkaStream<>(reader, query, offsets, handler).catchUp();
    Map<Integer, Long> next = new HashMap<>();
    reader.assignment().forEach(one -> next.put(one.partition(), reader.position(one)));
    reader.assign(List.of());
    // The reader would otherwise keep the handler, and all that it refers to.
    reader.handle(query.type().topic().apply(kafka), key -> false, record -> {});
    return next;
  }

  @Override
  public HistoryLedger history() {
    return HistoryLedger.of(kafka);
  }

  @Override
  public void append(List<? extends Map.Entry<String, ?>> keysAndBodies)
      throws InterruptedException {
    try {
      TopicAppender.appendEvents(kafka, keysAndBodies);
    } catch (ExecutionException | KafkaException e) {
      throw failure(e);
    }
  }

  private QueryException failure(Exception cause) {
    return new QueryException(kafka.describeFailure(cause), cause);
  }

  private final class KafkaStream<T extends SpecificRecordBase> implements RecordStream {
    private final TopicReader reader;
    private final RecordQuery<T> query;
    private final Topic<T> topic;
    private final Map<Integer, Long> offsets;
    private final Consumer<TopicRecord<T>> handler;
    private final Set<String> unseenKeys = new HashSet<>();

    KafkaStream(
        TopicReader reader,
        RecordQuery<T> query,
        Map<Integer, Long> offsets,
        Consumer<TopicRecord<T>> handler) {
      this.reader = reader;
      this.query = query;
      this.offsets = offsets;
      this.handler = handler.andThen(record -> unseenKeys.remove(record.key()));
      topic = query.type().topic().apply(kafka);
      reader.handle(topic, query.keyFilter(), this.handler);
    }

    @Override
    public void catchUp() {
      try {
        if (reader.assignment().isEmpty()
            && offsets.isEmpty()
            && !readByIndex()
            && readRecentPart()) {
          return;
        }
        assignOnce();
        reader.readToEnd();
      } catch (KafkaException e) {
        throw failure(e);
      }
    }

    @Override
    public void poll() {
      try {
        assignOnce();
        reader.poll(POLL_TIMEOUT);
      } catch (TimeoutException outage) {
        // The caller polls again, until its own deadline.
      } catch (KafkaException e) {
        throw failure(e);
      }
    }

    @Override
    public void close() {
      reader.close();
    }

    private void assignOnce() {
      if (reader.assignment().isEmpty()) {
        reader.assign(partitions());
        for (TopicPartition partition : reader.assignment()) {
          Long offset = offsets.get(partition.partition());
          if (offset != null) {
            reader.seek(partition, offset);
          }
        }
      }
    }

    private List<TopicPartition> partitions() {
      Set<String> terms = query.terms();
      return query.type().equals(RecordType.JOBS) && terms != null
          ? terms.stream().map(name -> reader.partitionOf(topic, name)).distinct().toList()
          : reader.partitions(topic);
    }

    /**
     * Reads the records that an index names, and moves to where that index had come. Returns false,
     * having read nothing, if the topic is small or no index answers.
     */
    private boolean readByIndex() {
      Set<String> terms = query.terms();
      if (terms == null) {
        return false;
      }
      Map<TopicPartition, Long> positions = new HashMap<>(reader.beginningOffsets(partitions()));
      long size = sum(reader.endOffsets(positions.keySet())) - sum(positions);
      List<PartitionOffsets> located =
          size > MAX_SCANNED_RECORDS ? lookup.locate(topic.name(), terms) : List.of();
      if (located.isEmpty()) {
        return false;
      }
      for (PartitionOffsets found : located) {
        TopicPartition partition = topic.partition(found.getPartition());
        positions.computeIfPresent(partition, (same, start) -> readOnly(partition, start, found));
      }
      reader.handle(topic, query.keyFilter(), handler);
      reader.assign(positions);
      return true;
    }

    /** Returns the offset to continue at. */
    private long readOnly(TopicPartition partition, long start, PartitionOffsets found) {
      Set<Long> wanted = Set.copyOf(found.getOffsets());
      // Another record in the same fetch may be the old value of a key that was deleted later.
      reader.handle(
          topic,
          query.keyFilter(),
          record -> {
            if (wanted.contains(record.offset())) {
              handler.accept(record);
            }
          });
      reader.assign(Map.of(partition, start));
      for (long offset : found.getOffsets()) {
        if (offset - reader.position(partition) > MIN_SKIPPED_RECORDS) {
          reader.seek(partition, offset);
        }
        reader.readTo(Map.of(partition, offset + 1));
      }
      return Math.max(start, found.getNext());
    }

    private static long sum(Map<TopicPartition, Long> offsets) {
      return offsets.values().stream().mapToLong(Long::longValue).sum();
    }

    /**
     * Reads from the query's guessed time, and returns whether that found every key. The last
     * record of a key in the end of a topic is its latest, so the rest of the topic is not needed.
     */
    private boolean readRecentPart() {
      Instant since = query.changedSince();
      Set<String> keys = query.terms();
      if (since == null || keys == null) {
        return false;
      }
      unseenKeys.addAll(keys);
      Map<TopicPartition, Long> ends = reader.endOffsets(reader.partitions(topic));
      Map<TopicPartition, Long> starts = new HashMap<>(ends);
      reader
          .offsetsAt(ends.keySet().stream().collect(Collectors.toMap(it -> it, it -> since)))
          .forEach((partition, found) -> starts.merge(partition, found.offset(), Math::min));
      reader.assign(starts);
      reader.readTo(ends);
      if (!unseenKeys.isEmpty()) {
        reader.assign(reader.beginningOffsets(ends.keySet()));
      }
      return unseenKeys.isEmpty();
    }
  }
}
