package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.agent.translate.OutgoingRecord;
import java.util.List;
import java.util.concurrent.ExecutionException;

/** The way to the log. */
public interface EventSink extends AutoCloseable {
  /** Returns once the log has every record. If it throws, any of them may be there. */
  void send(List<OutgoingRecord> records) throws ExecutionException, InterruptedException;

  @Override
  default void close() {}
}
