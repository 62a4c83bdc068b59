package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.routing.RevalidatorAddress;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * The state of one partition of requests. It joins each request to the digest pages that came
 * before it, submits it to the dispatcher, and tracks which offset may be committed.
 */
final class RequestPartition implements AutoCloseable {
  /** Pages that no request follows must not hold back the partition's commits for ever. */
  static final Duration STRAY_AFTER = Duration.ofHours(1);

  private final RevalidatorAddress address;
  private final DigestPageStore store;
  private final RequestTaker dispatcher;
  private final OffsetTracker offsets = new OffsetTracker();
  private final Map<Key, WaitingPages> waitingPages = new HashMap<>();

  /** The pages of a key whose request has not come yet. */
  private record WaitingPages(DigestPages pages, OffsetTracker.Hold hold, long lastPageAt) {
    void release() {
      pages.close();
      hold.release();
    }
  }

  /** Requests for other addresses are ignored. */
  RequestPartition(RevalidatorAddress address, DigestPageStore store, RequestTaker dispatcher) {
    this.address = address;
    this.store = store;
    this.dispatcher = dispatcher;
  }

  /** Takes the next record, and throws IllegalArgumentException if it is not a usable request. */
  void accept(TopicRecord<Request> record, long nanoTime) {
    Request request = record.value();
    if (request == null) {
      throw new IllegalArgumentException("it has no value");
    }
    // If routing fails, the partition is resumed at this record.
    offsets.advanceTo(record.offset());
    if (address.takes(request)) {
      String key = address.agent() ? String.valueOf(request.getKey()) : record.key();
      route(record.offset(), Key.parse(key), request, nanoTime);
    }
    offsets.advanceTo(record.offset() + 1);
  }

  private void route(long offset, Key key, Request received, long nanoTime) {
    Object body = received.getBody();
    boolean aboutTarget = !(body instanceof CensusRequest || body instanceof SuspensionRequest);
    if (aboutTarget && key.kind() != Key.Kind.TARGET) {
      throw new IllegalArgumentException(key + " is not the key of a target");
    } else if (body instanceof CensusRequest census && !address.coversHost(census.getHost())) {
      return;
    }
    if (!(body instanceof DigestPage || body instanceof RevalidationRequest)) {
      dispatcher.submit(this, key, received, new DigestPages(store), offsets.hold(offset)::release);
    } else {
      WaitingPages waiting =
          waitingPages.computeIfAbsent(
              key,
              unused -> new WaitingPages(new DigestPages(store), offsets.hold(offset), nanoTime));
      waiting.hold().extendTo(offset);
      if (body instanceof RevalidationRequest) {
        waitingPages.remove(key);
        dispatcher.submit(this, key, received, waiting.pages(), waiting.hold()::release);
      } else {
        waiting.pages().add((DigestPage) body);
        waitingPages.put(key, new WaitingPages(waiting.pages(), waiting.hold(), nanoTime));
      }
    }
  }

  /** Moves past skipped records and transaction markers, which would otherwise show as lag. */
  void skipTo(long next) {
    offsets.advanceTo(next);
  }

  void forgetStrayPages(long nanoTime) {
    for (var entries = waitingPages.values().iterator(); entries.hasNext(); ) {
      WaitingPages waiting = entries.next();
      if (nanoTime - waiting.lastPageAt() > STRAY_AFTER.toNanos()) {
        waiting.release();
        entries.remove();
      }
    }
  }

  /** Whether everything that was read has been answered. */
  boolean isAnswered() {
    return offsets.isAtEnd();
  }

  /** The offset to commit. */
  long resumeAt() {
    return offsets.resumeAt();
  }

  /** Abandons the unanswered requests. The partition's next owner reads them again. */
  @Override
  public void close() {
    dispatcher.abandon(this);
    waitingPages.values().forEach(waiting -> waiting.pages().close());
  }
}
