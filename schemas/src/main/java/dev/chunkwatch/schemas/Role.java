package dev.chunkwatch.schemas;

import java.util.concurrent.CompletableFuture;

/** A server that works on the topics until it is closed, alone in a process or beside others. */
public interface Role extends AutoCloseable {
  /** Whether it is in touch with Kafka and doing its work. */
  boolean isReady();

  /** Whether stopping now would put off work that it has in hand. */
  default boolean isBusy() {
    return false;
  }

  /** Completes with the reason if it stops by itself, which no passing outage may make it do. */
  default CompletableFuture<Throwable> failure() {
    return new CompletableFuture<>();
  }

  @Override
  void close();
}
