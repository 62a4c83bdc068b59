package dev.chunkwatch.revalidator;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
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
 * Passes a request about another host's own disk on to a revalidator there. Each host's
 * revalidators are a consumer group, so Kafka knows whether the host has one.
 */
final class Relay implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Relay.class);
  private static final Duration RETRY = Duration.ofSeconds(2);

  private final Destination kafka;
  private final String here;

  /** One at a time, so that no page of a replaced request comes among its successor's. */
  private final Lock turn = new ReentrantLock();

  /** Made on first use, as many sites have no node-local target. */
  private volatile @Nullable Clients clients;

  private record Clients(Admin admin, Producer<String, byte[]> producer) {}

  Relay(Destination kafka, String here) {
    this.kafka = kafka;
    this.here = here;
  }

  static String groupOf(Topics topics, String host) {
    return topics.revalidatorGroup() + "." + host;
  }

  /** Returns true once Kafka has the request, and false if it is this revalidator's to answer. */
  boolean passOn(Key key, @Nullable Pages pages, Object request)
      throws InterruptedException, IOException {
    String host = request instanceof CensusRequest census ? census.getHost() : key.host();
    if (host == null || host.equals(here)) {
      return false;
    }
    turn.lockInterruptibly();
    try {
      while (true) {
        try {
          return hasRevalidator(host) && send(key, pages, request);
        } catch (ExecutionException e) {
          if (!(e.getCause() instanceof RetriableException)) {
            LOG.warn("Cannot pass {} on to its host: {}", key, String.valueOf(e.getCause()));
            return false;
          }
          TimeUnit.MILLISECONDS.sleep(RETRY.toMillis());
        }
      }
    } finally {
      turn.unlock();
    }
  }

  @Override
  public void close() {
    Clients open = clients;
    if (open != null) {
      open.admin().close(Duration.ZERO);
      open.producer().close(Duration.ZERO);
    }
  }

  private boolean hasRevalidator(String host) throws ExecutionException, InterruptedException {
    return Destination.members(clients().admin(), groupOf(kafka.topics(), host)) > 0;
  }

  private boolean send(Key key, @Nullable Pages pages, Object request)
      throws ExecutionException, InterruptedException, IOException {
    List<Future<?>> sent = new ArrayList<>();
    if (pages != null) {
      pages.forEach(page -> sent.add(send(key, page)));
    }
    // A request that came without one of its pages would be answered without any.
    for (Future<?> page : sent) {
      page.get();
    }
    send(key, request).get();
    return true;
  }

  private Future<?> send(Key key, Object body) {
    return clients().producer().send(kafka.localRequests().record(key, new Request(body)));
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
