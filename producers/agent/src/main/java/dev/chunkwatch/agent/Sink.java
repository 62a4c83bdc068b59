package dev.chunkwatch.agent;

import java.util.List;
import java.util.concurrent.ExecutionException;

/** The way to the log. */
interface Sink extends AutoCloseable {
  /** Returns once the log has every record. If it throws, any of them may be there. */
  void send(List<Outgoing> records) throws ExecutionException, InterruptedException;

  @Override
  default void close() {}
}
