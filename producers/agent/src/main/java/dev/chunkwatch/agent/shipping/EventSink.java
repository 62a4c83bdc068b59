package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.agent.translate.OutgoingRecord;
import java.util.List;
import java.util.concurrent.ExecutionException;

/** Appends records to the events topic. */
public interface EventSink extends AutoCloseable {
  /** Returns once Kafka has every record. If it throws, any of them may have been appended. */
  void send(List<OutgoingRecord> records) throws ExecutionException, InterruptedException;

  @Override
  default void close() {}
}
