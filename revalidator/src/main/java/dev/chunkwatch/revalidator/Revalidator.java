package dev.chunkwatch.revalidator;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.revalidator.access.RevalidatorConfig;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.queue.AnswerSender;
import dev.chunkwatch.revalidator.queue.RequestConsumer;
import dev.chunkwatch.revalidator.queue.RequestDispatcher;
import dev.chunkwatch.revalidator.rights.UserGuards;
import dev.chunkwatch.revalidator.routing.Forwarder;
import dev.chunkwatch.revalidator.routing.RequestForwarder;
import dev.chunkwatch.revalidator.routing.RevalidatorAddress;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Role;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Answers each request at least once, on the events topic and under the same key. */
public final class Revalidator implements Role {
  private final AnswerSender sender;
  private final RequestForwarder forwarder;
  private final RequestDispatcher dispatcher;
  private final List<RequestConsumer> consumers = new ArrayList<>();
  private final Map<Outcome, Counter> verdicts = new EnumMap<>(Outcome.class);

  /** Where a revalidator takes requests from. */
  public enum Duty {
    /** Its share of the requests topic. */
    SHARE,
    /** The same in one user's own stack, whatever names the writers had. */
    EMBEDDED,
    /** Requests forwarded to it because only its host can see the target. */
    OWN_HOST,
    /** Requests forwarded to it because it runs as the user who wrote the target. */
    OWN_USER
  }

  /** Starts it. A broker that is not there yet is waited for. */
  public Revalidator(
      KafkaCluster kafka, RevalidatorConfig config, List<Duty> duties, MeterRegistry meters) {
    for (Outcome outcome : Outcome.values()) {
      verdicts.put(
          outcome,
          Counter.builder("chunkwatch.verdicts")
              .description("Verdicts given")
              .tag("verdict", AlertJson.word(outcome))
              .register(meters));
    }
    String host = config.host();
    sender = new AnswerSender(kafka);
    forwarder = new RequestForwarder(kafka, host);
    boolean embedded = duties.contains(Duty.EMBEDDED);
    UserGuards users = new UserGuards(ownUser());
    // What an embedded stack is told is its own user's word, unless a site agent feeds it.
    RequestDispatcher.Guards guards =
        (key, request) ->
            users.isNeededFor(request.getUser()) && (!embedded || forwarder.hasAgent(key, request))
                ? users.of(Objects.requireNonNull(request.getUser()))
                : null;
    Forwarder forwarding = embedded || duties.contains(Duty.SHARE) ? forwarder : Forwarder.NONE;
    dispatcher =
        new RequestDispatcher(
            new RequestHandler(config), config.threads(), this::send, forwarding, guards);
    DigestPageStore pages = new DigestPageStore();
    for (Duty duty : duties) {
      RevalidatorAddress address =
          switch (duty) {
            case SHARE, EMBEDDED -> RevalidatorAddress.SHARED;
            case OWN_HOST -> RevalidatorAddress.ofHost(host);
            case OWN_USER -> RevalidatorAddress.ofUser(ownUser());
          };
      consumers.add(new RequestConsumer(kafka, address, host, pages, dispatcher));
    }
    Gauge.builder("chunkwatch.revalidation.backlog", this::backlog)
        .description("Requests in hand, and records of the request topics not yet read")
        .register(meters);
  }

  @Override
  public boolean isReady() {
    return consumers.stream().allMatch(RequestConsumer::isMember);
  }

  /** Whether a request has been read whose answer Kafka has not acknowledged. */
  @Override
  public boolean isBusy() {
    return dispatcher.unanswered() > 0;
  }

  /**
   * Abandons running checks. Their requests are not committed, so the next revalidator has them.
   */
  @Override
  public void close() {
    consumers.forEach(RequestConsumer::stop);
    dispatcher.close();
    sender.close();
    forwarder.close();
    consumers.forEach(RequestConsumer::awaitEnd);
  }

  /** The user's name, or number if there is none, exactly as an agent names a spool's owner. */
  private static String ownUser() {
    try {
      return Files.getOwner(Path.of("/proc/self")).getName();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void send(Key key, Envelope answer, Runnable whenSent) {
    if (answer.getBody() instanceof Verdict verdict) {
      Objects.requireNonNull(verdicts.get(verdict.getOutcome())).increment();
    }
    sender.send(key, answer, whenSent);
  }

  private long backlog() {
    return dispatcher.unanswered() + consumers.stream().mapToLong(RequestConsumer::unread).sum();
  }
}
