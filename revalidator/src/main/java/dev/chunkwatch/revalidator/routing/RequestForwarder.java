package dev.chunkwatch.revalidator.routing;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.PassedOn;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.verdict.Answers;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Forwards a request to a revalidator or a site agent that can read its target. */
public final class RequestForwarder implements Forwarder, AutoCloseable {
  /** How long the monitor waits for a word from a site agent. */
  public static final Duration AGENT_TIMEOUT = Duration.ofSeconds(60);

  /** The same for an agent that is known to be away, and may only be restarting. */
  private static final Duration RESTART_TIMEOUT = Duration.ofSeconds(20);

  private static final Logger LOG = LoggerFactory.getLogger(RequestForwarder.class);

  private final KafkaCluster kafka;
  private final String ownHost;

  /** One request at a time, so that a replaced request's pages do not mix with its successor's. */
  private final Lock lock = new ReentrantLock();

  /** Made on first use, since a single machine forwards nothing. */
  private volatile @Nullable Admin admin;

  private volatile @Nullable TopicAppender<Envelope> log;
  private final Map<String, TopicAppender<Request>> appenders = new ConcurrentHashMap<>();

  private final AtomicLong requests = new AtomicLong();

  /** By group, as Kafka told them after the first {@link #countedAfter} requests had arrived. */
  private final Map<String, OptionalInt> memberCounts = new HashMap<>();

  private long countedAfter;

  private interface Attempt {
    boolean run() throws ExecutionException, InterruptedException, IOException;
  }

  public RequestForwarder(KafkaCluster kafka, String ownHost) {
    this.kafka = kafka;
    this.ownHost = ownHost;
  }

  @Override
  public void noteRequest() {
    requests.incrementAndGet();
  }

  @Override
  public boolean forward(Key key, @Nullable DigestPages pages, Request request)
      throws InterruptedException, IOException {
    Object body = request.getBody();
    String host = body instanceof CensusRequest census ? census.getHost() : key.host();
    if (host != null
        && !host.equals(ownHost)
        && (passOn(key, pages, request, true)
            || forwardTo(RevalidatorAddress.ofHost(host), key, pages, request))) {
      return true;
    }
    // The owner's revalidator may be on any host.
    boolean mayBeShared = host == null || body instanceof CensusRequest;
    String user = request.getUser();
    if (mayBeShared
        && user != null
        && forwardTo(RevalidatorAddress.ofUser(user), key, pages, request)) {
      return true;
    }
    return host != null && !host.equals(ownHost) && passOn(key, pages, request);
  }

  @Override
  public boolean passOn(Key key, @Nullable DigestPages pages, Request request)
      throws InterruptedException, IOException {
    return passOn(key, pages, request, false);
  }

  private boolean passOn(
      Key key, @Nullable DigestPages pages, Request request, boolean onlyIfRunning)
      throws InterruptedException, IOException {
    String host = agentHost(key, request);
    if (host == null) {
      return false;
    }
    RevalidatorAddress agent = RevalidatorAddress.ofAgent(host);
    return persist(
        key,
        () -> {
          OptionalInt members = members(agent);
          boolean runs = members.orElse(0) > 0;
          if (members.isEmpty() || (onlyIfRunning && !runs)) {
            return false;
          }
          // The notice goes first, so that it cannot follow the answer.
          int seconds = (int) (runs ? AGENT_TIMEOUT : RESTART_TIMEOUT).toSeconds();
          var notice = new PassedOn(seconds, Answers.agentSilent(key, request.getBody(), host));
          log().send(key, new Envelope(notice)).get();
          return send(agent, key, pages, request);
        });
  }

  /** Whether a site agent serves, or lately served, the host that a request comes from. */
  public boolean hasAgent(Key key, Request request) throws InterruptedException, IOException {
    String host = agentHost(key, request);
    return host != null
        && persist(key, () -> members(RevalidatorAddress.ofAgent(host)).isPresent());
  }

  private static @Nullable String agentHost(Key key, Request request) {
    if (request.getUser() == null || request.getUser().equals("root")) {
      return null;
    }
    return key.kind() == Key.Kind.TARGET && key.host() != null ? key.host() : request.getHost();
  }

  @Override
  public void close() {
    Stream.ofNullable(admin).forEach(open -> open.close(Duration.ZERO));
    Stream.ofNullable(log).forEach(TopicAppender::close);
    appenders.values().forEach(TopicAppender::close);
  }

  private boolean forwardTo(
      RevalidatorAddress address, Key key, @Nullable DigestPages pages, Request request)
      throws InterruptedException, IOException {
    return persist(key, () -> members(address).orElse(0) > 0 && send(address, key, pages, request));
  }

  /** Repeats an attempt until Kafka has taken or refused it. */
  private boolean persist(Key key, Attempt attempt) throws InterruptedException, IOException {
    lock.lockInterruptibly();
    try {
      Retries retries = new Retries(RetryPolicy.DEFAULT, "forward " + key);
      while (true) {
        try {
          return attempt.run();
        } catch (ExecutionException e) {
          if (!(e.getCause() instanceof RetriableException)) {
            LOG.warn("Cannot pass {} on: {}", key, String.valueOf(e.getCause()));
            return false;
          }
          retries.waitAfter(e);
          memberCounts.clear();
        }
      }
    } finally {
      lock.unlock();
    }
  }

  /**
   * Empty if Kafka knows no such group. Requests that arrive together share one question, which is
   * asked after the last of them. The caller holds the lock.
   */
  private OptionalInt members(RevalidatorAddress address)
      throws ExecutionException, InterruptedException {
    long arrived = requests.get();
    if (arrived != countedAfter) {
      memberCounts.clear();
      countedAfter = arrived;
    }
    String group = address.group(kafka.topics());
    OptionalInt count = memberCounts.get(group);
    if (count == null) {
      count = countMembers(group);
      memberCounts.put(group, count);
    }
    return count;
  }

  private OptionalInt countMembers(String name) throws ExecutionException, InterruptedException {
    Admin client = Objects.requireNonNullElseGet(admin, kafka::admin);
    admin = client;
    try {
      var groups = client.describeConsumerGroups(List.of(name)).all().get();
      return groups.values().stream()
          .filter(group -> group.groupState() != GroupState.DEAD)
          .mapToInt(group -> group.members().size())
          .findAny();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof GroupIdNotFoundException) {
        return OptionalInt.empty();
      }
      throw e;
    }
  }

  private boolean send(
      RevalidatorAddress address, Key key, @Nullable DigestPages pages, Request request)
      throws ExecutionException, InterruptedException, IOException {
    List<Future<?>> sent = new ArrayList<>();
    if (pages != null) {
      pages.forEach(page -> sent.add(append(address, key, page, request.getUser())));
    }
    // Send the request only after its pages: with one missing, no digest would be compared.
    for (Future<?> page : sent) {
      page.get();
    }
    append(address, key, request.getBody(), request.getUser()).get();
    return true;
  }

  private Future<?> append(
      RevalidatorAddress address, Key key, Object body, @Nullable String user) {
    Topic<Request> topic = address.topic(kafka);
    try {
      return appenders
          .computeIfAbsent(
              topic.name(),
              name -> new TopicAppender<>(kafka, topic, Map.of(ProducerConfig.LINGER_MS_CONFIG, 0)))
          .send(address.recordKey(key), address.recordValue(key, body, user));
    } catch (ExecutionException e) {
      return CompletableFuture.failedFuture(Objects.requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private TopicAppender<Envelope> log() {
    TopicAppender<Envelope> open = log;
    if (open == null) {
      open = new TopicAppender<>(kafka, kafka.events(), Map.of(ProducerConfig.LINGER_MS_CONFIG, 0));
      log = open;
    }
    return open;
  }
}
