package dev.chunkwatch.revalidator.routing;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes a request on to a revalidator that is better placed: one on the host whose own disk it is
 * about, or one that runs as the data's owner.
 */
public final class RequestForwarder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RequestForwarder.class);
  private static final Duration RETRY = Duration.ofSeconds(2);

  private final KafkaCluster kafka;
  private final String here;

  /** One at a time, so that no page of a replaced request comes among its successor's. */
  private final Lock turn = new ReentrantLock();

  /** Made on first use, as a laptop has nothing to pass on. */
  private volatile @Nullable Clients clients;

  private record Clients(Admin admin, Producer<String, byte[]> producer) {}

  public RequestForwarder(KafkaCluster kafka, String here) {
    this.kafka = kafka;
    this.here = here;
  }

  /** Returns true once Kafka has the request, and false if it is this revalidator's to answer. */
  public boolean passOn(Key key, @Nullable DigestPages pages, Request request)
      throws InterruptedException, IOException {
    Object body = request.getBody();
    String host = body instanceof CensusRequest census ? census.getHost() : key.host();
    if (host != null
        && !host.equals(here)
        && passTo(RevalidatorAddress.ofHost(host), key, pages, body)) {
      return true;
    }
    // The owner's revalidator may be on any host.
    boolean mayBeShared = host == null || body instanceof CensusRequest;
    String user = request.getUser();
    return mayBeShared && user != null && passTo(RevalidatorAddress.ofUser(user), key, pages, body);
  }

  @Override
  public void close() {
    Clients open = clients;
    if (open != null) {
      open.admin().close(Duration.ZERO);
      open.producer().close(Duration.ZERO);
    }
  }

  private boolean passTo(
      RevalidatorAddress address, Key key, @Nullable DigestPages pages, Object body)
      throws InterruptedException, IOException {
    turn.lockInterruptibly();
    try {
      while (true) {
        try {
          return hasRevalidator(address) && send(address, key, pages, body);
        } catch (ExecutionException e) {
          if (!(e.getCause() instanceof RetriableException)) {
            LOG.warn("Cannot pass {} on: {}", key, String.valueOf(e.getCause()));
            return false;
          }
          TimeUnit.MILLISECONDS.sleep(RETRY.toMillis());
        }
      }
    } finally {
      turn.unlock();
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
    // A request that came without one of its pages would be answered without any.
    for (Future<?> page : sent) {
      page.get();
    }
    send(address, key, request).get();
    return true;
  }

  private Future<?> send(RevalidatorAddress address, Key key, Object body) {
    Request request = new Request(body, address.user());
    return clients().producer().send(kafka.localRequests().record(key, request));
  }

  private Clients clients() {
    Clients open = clients;
    if (open == null) {
      open = new Clients(kafka.admin(), kafka.producer(Map.of()));
      clients = open;
    }
    return open;
  }
}
