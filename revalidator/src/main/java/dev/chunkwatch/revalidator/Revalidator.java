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
import dev.chunkwatch.revalidator.queue.RequestPartition;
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
  private final RequestForwarder relay;
  private final RequestDispatcher dispatcher;
  private final List<RequestConsumer> subscriptions = new ArrayList<>();
  private final Map<Outcome, Counter> verdicts = new EnumMap<>(Outcome.class);

  /** Where a revalidator takes requests from. */
  public enum Duty {
    /** Its share of the requests topic. */
    SHARE,
    /** What other revalidators pass on to it, because only its host can see the target. */
    OWN_HOST,
    /** What other revalidators pass on to it, because it runs as the user who wrote the target. */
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
    relay = new RequestForwarder(kafka, host);
    RequestDispatcher.Elsewhere elsewhere =
        duties.contains(Duty.SHARE) ? relay::passOn : (key, digests, request) -> false;
    dispatcher =
        new RequestDispatcher(new RequestHandler(config), config.threads(), this::send, elsewhere);
    DigestPageStore pages = new DigestPageStore();
    for (Duty duty : duties) {
      RevalidatorAddress address =
          switch (duty) {
            case SHARE -> RevalidatorAddress.SHARED;
            case OWN_HOST -> RevalidatorAddress.ofHost(host);
            case OWN_USER -> RevalidatorAddress.ofUser(ownUser());
          };
      var topic = duty == Duty.SHARE ? kafka.requests() : kafka.localRequests();
      subscriptions.add(
          new RequestConsumer(
              kafka,
              topic.name(),
              address.group(kafka.topics()),
              host,
              name -> new RequestPartition(name, topic::decode, address, pages, dispatcher),
              dispatcher::unanswered));
    }
    Gauge.builder("chunkwatch.revalidation.backlog", this::backlog)
        .description("Requests in hand, and records of the request topics not yet read")
        .register(meters);
  }

  @Override
  public boolean isReady() {
    return subscriptions.stream().allMatch(RequestConsumer::isMember);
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
    subscriptions.forEach(RequestConsumer::stop);
    dispatcher.close();
    sender.close();
    relay.close();
    subscriptions.forEach(RequestConsumer::awaitEnd);
  }

  /** As an agent names a spool's owner: by number if the account has no name. */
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
    return dispatcher.unanswered()
        + subscriptions.stream().mapToLong(RequestConsumer::unread).sum();
  }
}
