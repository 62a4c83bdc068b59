package dev.chunkwatch.queries.records;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Resolve;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;

/**
 * Where answers get their records: an index in this process, an index behind a socket, or Kafka
 * itself. All failures are {@link QueryException}s.
 */
public interface RecordSource {
  /** The types of body that a command may append. */
  Set<Class<?>> REQUESTS =
      Set.of(
          Settle.class,
          SuspensionReport.class,
          Acknowledge.class,
          Resolve.class,
          Silence.class,
          Revalidate.class);

  /**
   * The stream passes the selected records to the handler, each key's in the order of the topic.
   */
  <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler);

  /** What an embedded stack has dropped of these records. */
  default HistoryLedger history() {
    return new HistoryLedger();
  }

  /** Appends requests for the monitor to the event log, and returns once Kafka has them. */
  void append(List<? extends Map.Entry<String, ?>> keysAndBodies) throws InterruptedException;
}
