package dev.chunkwatch.revalidator;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.kafka.KafkaCluster;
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
  private final Relay relay;
  private final Dispatcher dispatcher;
  private final List<Subscription> subscriptions = new ArrayList<>();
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
    relay = new Relay(kafka, host);
    Dispatcher.Elsewhere elsewhere =
        duties.contains(Duty.SHARE) ? relay::passOn : (key, digests, request) -> false;
    dispatcher = new Dispatcher(new Examiner(config), config.threads(), this::send, elsewhere);
    PageStore pages = new PageStore();
    for (Duty duty : duties) {
      Address address =
          switch (duty) {
            case SHARE -> Address.SHARED;
            case OWN_HOST -> Address.ofHost(host);
            case OWN_USER -> Address.ofUser(ownUser());
          };
      var topic = duty == Duty.SHARE ? kafka.requests() : kafka.localRequests();
      subscriptions.add(
          new Subscription(
              kafka,
              topic.name(),
              address.group(kafka.topics()),
              host,
              name -> new Inbox(name, topic::decode, address, pages, dispatcher),
              dispatcher::unanswered));
    }
    Gauge.builder("chunkwatch.revalidation.backlog", this::backlog)
        .description("Requests in hand, and records of the request topics not yet read")
        .register(meters);
  }

  @Override
  public boolean isReady() {
    return subscriptions.stream().allMatch(Subscription::isMember);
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
    subscriptions.forEach(Subscription::stop);
    dispatcher.close();
    sender.close();
    relay.close();
    subscriptions.forEach(Subscription::awaitEnd);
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
    return dispatcher.unanswered() + subscriptions.stream().mapToLong(Subscription::unread).sum();
  }
}
