package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.routing.RevalidatorAddress;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One partition of requests. It joins each to the digest pages before it, and hands it on. */
public final class RequestPartition implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RequestPartition.class);

  /** Pages that no request follows must not hold back the partition's commits for ever. */
  static final Duration STRAY_AFTER = Duration.ofHours(1);

  private final String name;
  private final Function<byte[], Request> decoder;
  private final RevalidatorAddress address;
  private final DigestPageStore store;
  private final RequestDispatcher dispatcher;
  private final OffsetTracker offsets = new OffsetTracker();
  private final Map<Key, Gathering> gathering = new HashMap<>();

  /** {@code since} is the time of the latest page. */
  private record Gathering(DigestPages pages, OffsetTracker.Stretch stretch, long since) {
    void release() {
      pages.close();
      stretch.release();
    }
  }

  /** Requests for other addresses are passed over. */
  public RequestPartition(
      String name,
      Function<byte[], Request> decoder,
      RevalidatorAddress address,
      DigestPageStore store,
      RequestDispatcher dispatcher) {
    this.name = name;
    this.decoder = decoder;
    this.address = address;
    this.store = store;
    this.dispatcher = dispatcher;
  }

  void accept(long offset, @Nullable String key, byte @Nullable [] value, long nanoTime) {
    try {
      if (key == null || value == null) {
        throw new IllegalArgumentException("it lacks a key or a value");
      }
      route(offset, Key.parse(key), value, nanoTime);
    } catch (IllegalArgumentException | SerializationException e) {
      LOG.warn("Skipped record {} of {}: {}", offset, name, e.getMessage());
    }
    offsets.read(offset);
  }

  private void route(long offset, Key key, byte[] value, long nanoTime) {
    if (key.kind() == Key.Kind.TARGET && !address.covers(key.host())) {
      return;
    }
    Request received = decoder.apply(value);
    boolean shared = address.equals(RevalidatorAddress.SHARED);
    if (!shared && !Objects.equals(address.user(), received.getUser())) {
      return;
    }
    // What was passed on to a user has arrived.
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
      Gathering gathered =
          gathering.computeIfAbsent(
              key, unused -> new Gathering(new DigestPages(store), offsets.hold(offset), nanoTime));
      gathered.stretch().extendTo(offset);
      if (body instanceof RevalidationRequest request) {
        gathering.remove(key);
        dispatcher.submit(this, key, user, request, gathered.pages(), gathered.stretch()::release);
      } else {
        gathered.pages().add((DigestPage) body);
        gathering.put(key, new Gathering(gathered.pages(), gathered.stretch(), nanoTime));
      }
    }
  }

  /** Passes the markers of transactions, which would otherwise show as lag for ever. */
  void skipTo(long next) {
    offsets.read(next - 1);
  }

  void forgetStrayPages(long nanoTime) {
    for (var entries = gathering.values().iterator(); entries.hasNext(); ) {
      Gathering gathered = entries.next();
      if (nanoTime - gathered.since() > STRAY_AFTER.toNanos()) {
        gathered.release();
        entries.remove();
      }
    }
  }

  /** The offset to commit. */
  long resumeAt() {
    return offsets.resumeAt();
  }

  /** Gives up what is not answered: the partition's next owner reads it again. */
  @Override
  public void close() {
    dispatcher.abandon(this);
    gathering.values().forEach(gathered -> gathered.pages().close());
  }
}
