package dev.chunkwatch.queries.records;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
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
 * Finds records by reading their topic, for a command that has no index to ask. It reads one
 * partition of the jobs topic, the recent part of the files topic if that is enough, and the whole
 * alerts topic.
 */
public record KafkaSource(KafkaCluster kafka) implements RecordSource {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(50);

  @Override
  public <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
    return resume(query, Map.of(), handler);
  }

  /** Continues another source's stream. {@code offsets} has each partition's next offset. */
  public <T extends SpecificRecordBase> RecordStream resume(
      RecordQuery<T> query, Map<Integer, Long> offsets, Consumer<TopicRecord<T>> handler) {
    try {
      return new KafkaStream<>(query, offsets, handler);
    } catch (KafkaException e) {
      throw failure(e);
    }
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
    private final TopicReader reader = new TopicReader(kafka);
    private final RecordQuery<T> query;
    private final Topic<T> topic;
    private final Map<Integer, Long> offsets;
    private final Set<String> unseenKeys = new HashSet<>();

    KafkaStream(
        RecordQuery<T> query, Map<Integer, Long> offsets, Consumer<TopicRecord<T>> handler) {
      this.query = query;
      this.offsets = offsets;
      topic = query.type().topic().apply(kafka);
      reader.handle(topic, query::maySelect, handler.andThen(it -> unseenKeys.remove(it.key())));
    }

    @Override
    public void catchUp() {
      try {
        if (reader.assignment().isEmpty() && offsets.isEmpty() && readRecentPart()) {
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
        Set<String> terms = query.terms();
        reader.assign(
            query.type().equals(RecordType.JOBS) && terms != null
                ? terms.stream().map(name -> reader.partitionOf(topic, name)).distinct().toList()
                : reader.partitions(topic));
        for (TopicPartition partition : reader.assignment()) {
          Long offset = offsets.get(partition.partition());
          if (offset != null) {
            reader.seek(partition, offset);
          }
        }
      }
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
