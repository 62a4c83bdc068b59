package dev.chunkwatch.revalidator.routing;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Forwards a request to a revalidator that can read its target: the one on the host whose local
 * disk holds it, or one that runs as its owner.
 */
public final class RequestForwarder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RequestForwarder.class);

  private final KafkaCluster kafka;
  private final String ownHost;

  /** One request at a time, so that a replaced request's pages do not mix with its successor's. */
  private final Lock lock = new ReentrantLock();

  /** Made on first use, since a single machine forwards nothing. */
  private volatile @Nullable Clients clients;

  private record Clients(Admin admin, TopicAppender<Request> appender) {}

  public RequestForwarder(KafkaCluster kafka, String ownHost) {
    this.kafka = kafka;
    this.ownHost = ownHost;
  }

  /** Returns true once Kafka has the request, and false if it is this revalidator's to answer. */
  public boolean forward(Key key, @Nullable DigestPages pages, Request request)
      throws InterruptedException, IOException {
    Object body = request.getBody();
    String host = body instanceof CensusRequest census ? census.getHost() : key.host();
    if (host != null
        && !host.equals(ownHost)
        && forwardTo(RevalidatorAddress.ofHost(host), key, pages, body)) {
      return true;
    }
    // The owner's revalidator may be on any host.
    boolean mayBeShared = host == null || body instanceof CensusRequest;
    String user = request.getUser();
    return mayBeShared
        && user != null
        && forwardTo(RevalidatorAddress.ofUser(user), key, pages, body);
  }

  @Override
  public void close() {
    Clients open = clients;
    if (open != null) {
      open.admin().close(Duration.ZERO);
      open.appender().close(Duration.ZERO);
    }
  }

  private boolean forwardTo(
      RevalidatorAddress address, Key key, @Nullable DigestPages pages, Object body)
      throws InterruptedException, IOException {
    lock.lockInterruptibly();
    try {
      Retries retries = new Retries(RetryPolicy.DEFAULT, "forward " + key);
      while (true) {
        try {
          return hasRevalidator(address) && send(address, key, pages, body);
        } catch (ExecutionException e) {
          if (!(e.getCause() instanceof RetriableException)) {
            LOG.warn("Cannot pass {} on: {}", key, String.valueOf(e.getCause()));
            return false;
          }
          retries.waitAfter(e);
        }
      }
    } finally {
      lock.unlock();
    }
  }

  private boolean hasRevalidator(RevalidatorAddress address)
      throws ExecutionException, InterruptedException {
    return KafkaCluster.members(clients().admin(), address.group(kafka.topics())) > 0;
  }

  private boolean send(
      RevalidatorAddress address, Key key, @Nullable DigestPages pages, Object request)
      throws ExecutionException, InterruptedException, IOException {
    List<Future<?>> sent = new ArrayList<>();
    if (pages != null) {
      pages.forEach(page -> sent.add(send(address, key, page)));
    }
    // Send the request only after its pages: with one missing, no digest would be compared.
    for (Future<?> page : sent) {
      page.get();
    }
    send(address, key, request).get();
    return true;
  }

  private Future<?> send(RevalidatorAddress address, Key key, Object body) {
    try {
      return clients().appender().send(key, new Request(body, address.user()));
    } catch (ExecutionException e) {
      return CompletableFuture.failedFuture(Objects.requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private Clients clients() {
    Clients open = clients;
    if (open == null) {
      open =
          new Clients(kafka.admin(), new TopicAppender<>(kafka, kafka.localRequests(), Map.of()));
      clients = open;
    }
    return open;
  }
}
