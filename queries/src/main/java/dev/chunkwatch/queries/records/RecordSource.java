package dev.chunkwatch.queries.records;

import dev.chunkwatch.kafka.TopicRecord;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;

/**
 * Where answers get their records: an index in this process, an index behind a socket, or Kafka
 * itself. All failures are {@link QueryException}s.
 */
public interface RecordSource {
  /**
   * The stream passes the selected records to the handler, each key's in the order of the topic.
   */
  <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler);

  /** Appends requests for the monitor to the event log, and returns once Kafka has them. */
  void append(List<? extends Map.Entry<String, ?>> keysAndBodies) throws InterruptedException;
}
