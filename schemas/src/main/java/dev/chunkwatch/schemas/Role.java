package dev.chunkwatch.schemas;

import java.util.concurrent.CompletableFuture;

/** A server that works on the topics until it is closed, alone in a process or beside others. */
public interface Role extends AutoCloseable {
  /** Whether it is connected to Kafka and doing its work. */
  boolean isReady();

  /** Whether stopping now would delay work that it has begun. */
  default boolean isBusy() {
    return false;
  }

  /** Completes with the reason if it stops by itself, which a temporary outage must never cause. */
  default CompletableFuture<Throwable> failure() {
    return new CompletableFuture<>();
  }

  @Override
  void close();
}
