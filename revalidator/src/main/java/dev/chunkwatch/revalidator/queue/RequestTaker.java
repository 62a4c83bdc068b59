package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.Request;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.schemas.Key;

/** Gets the requests that a {@link RequestConsumer} reads answered. */
public interface RequestTaker {
  /**
   * Takes a request, and returns at once. It replaces an unanswered one with the same {@link
   * Question}.
   *
   * @param origin identifies the request to {@link #abandon}
   * @param pages the digests of a check, closed once they are not needed
   * @param done run once the answer is in the log, or a later request has replaced this one
   */
  void submit(Object origin, Key key, Request request, DigestPages pages, Runnable done);

  /** Drops the open requests of one origin without an answer. */
  void abandon(Object origin);

  /** Whether further requests should wait in Kafka. */
  boolean isFull();
}
