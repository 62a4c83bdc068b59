package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.routing.RevalidatorAddress;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * The state of one partition of requests. It joins each request to the digest pages that came
 * before it, submits it to the dispatcher, and tracks which offset may be committed.
 */
final class RequestPartition implements AutoCloseable {
  /** Pages that no request follows must not hold back the partition's commits for ever. */
  static final Duration STRAY_AFTER = Duration.ofHours(1);

  private final RevalidatorAddress address;
  private final DigestPageStore store;
  private final RequestDispatcher dispatcher;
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
  RequestPartition(
      RevalidatorAddress address, DigestPageStore store, RequestDispatcher dispatcher) {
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
    route(record.offset(), Key.parse(record.key()), request, nanoTime);
    offsets.advanceTo(record.offset() + 1);
  }

  private void route(long offset, Key key, Request received, long nanoTime) {
    boolean shared = address.equals(RevalidatorAddress.SHARED);
    if (!shared && !Objects.equals(address.user(), received.getUser())) {
      return;
    }
    // A request that was forwarded here is not forwarded again.
    String user = shared ? received.getUser() : null;
    Object body = received.getBody();
    if (body instanceof CensusRequest request) {
      if (address.covers(request.getHost())) {
        dispatcher.submit(this, key, user, request, offsets.hold(offset)::release);
      }
    } else if (body instanceof SuspensionRequest request) {
      dispatcher.submit(this, key, request, offsets.hold(offset)::release);
    } else if (key.kind() != Key.Kind.TARGET) {
      throw new IllegalArgumentException(key + " is not the key of a target");
    } else if (body instanceof ChunkRequest request) {
      dispatcher.submit(this, key, user, request, offsets.hold(offset)::release);
    } else if (body instanceof StampRequest request) {
      dispatcher.submit(this, key, user, request, offsets.hold(offset)::release);
    } else {
      WaitingPages waiting =
          waitingPages.computeIfAbsent(
              key,
              unused -> new WaitingPages(new DigestPages(store), offsets.hold(offset), nanoTime));
      waiting.hold().extendTo(offset);
      if (body instanceof RevalidationRequest request) {
        waitingPages.remove(key);
        dispatcher.submit(this, key, user, request, waiting.pages(), waiting.hold()::release);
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
