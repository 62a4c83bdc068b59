package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.api.SafeText;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides when to send from a backlog, and what a failure means. */
final class NotificationSender {
  private static final Logger LOG = LoggerFactory.getLogger(NotificationSender.class);

  private static final Duration LONGEST_BACK_OFF = Duration.ofMinutes(1);
  private static final Duration LONGEST_WAIT = Duration.ofHours(1);

  /** Receivers also answer 400 to a wrong signature, which somebody may yet mend. */
  private static final Duration GIVE_UP = Duration.ofHours(24);

  /** How long a failing or hung destination keeps a background stack up. */
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private final AlertDestination outlet;
  private final DestinationBacklog backlog;
  private final DestinationMeters meters;
  private final InstantSource clock;
  private Instant notBefore = Instant.MIN;
  private Instant resendAt = Instant.MIN;
  private int failures;
  private @Nullable Instant downSince;
  private String lastReason = "";

  NotificationSender(
      AlertDestination outlet,
      DestinationBacklog backlog,
      DestinationMeters meters,
      InstantSource clock) {
    this.outlet = outlet;
    this.backlog = backlog;
    this.meters = meters;
    this.clock = clock;
  }

  /** Tries at most one message, and says whether it did. */
  boolean step() throws InterruptedException {
    Instant now = clock.instant();
    if (now.isBefore(notBefore)) {
      return false;
    }
    Optional<Duration> resend = outlet.connector().resend();
    if (resend.isPresent() && !now.isBefore(resendAt)) {
      Notification all = backlog.allFiring();
      if (all.firing().isEmpty() || send(all, null)) {
        resendAt = now.plus(resend.get());
      }
      return true;
    }
    Optional<PendingNotification> batch = backlog.next(now);
    if (batch.isPresent() && send(backlog.message(batch.get()), batch.get())) {
      backlog.finish(batch.get(), clock.instant());
    }
    return batch.isPresent();
  }

  /** Until when it is worth keeping the process for what is owed. */
  Instant busyUntil() {
    if (backlog.batches().stream().allMatch(batch -> batch.firstRejected() != null)) {
      return Instant.MIN;
    }
    return Objects.requireNonNullElse(downSince, clock.instant()).plus(TIMEOUT);
  }

  /** Since when it has been down, or has rejected a message that is still owed. */
  Optional<Instant> failingSince() {
    return Stream.concat(
            Stream.of(downSince),
            backlog.batches().stream().map(PendingNotification::firstRejected))
        .filter(Objects::nonNull)
        .min(Instant::compareTo);
  }

  private boolean send(Notification message, @Nullable PendingNotification batch)
      throws InterruptedException {
    if (batch != null) {
      batch.attempted();
    }
    try {
      attempt(message);
    } catch (DeliveryException e) {
      meters.failures.increment();
      // An ungrouped batch is all that is owed, so nothing could pass it.
      if (e.isRejection() && batch != null && outlet.connector().grouping().isPresent()) {
        setAside(batch, e.reason());
      } else {
        backOff(e);
      }
      return false;
    }
    meters.deliveries.increment();
    answered();
    return true;
  }

  /** One odd alert must not end the process at each start. An error's words may hold a secret. */
  private void attempt(Notification message) throws DeliveryException, InterruptedException {
    try {
      outlet.connector().send(message);
    } catch (RuntimeException e) {
      throw DeliveryException.rejection("the message cannot be written: " + e.getClass().getName());
    }
  }

  private void answered() {
    if (downSince != null) {
      LOG.info("{} answers again", outlet.name());
    }
    downSince = null;
    failures = 0;
    lastReason = "";
    notBefore = clock.instant().plus(outlet.connector().gap());
  }

  private void backOff(DeliveryException failure) {
    Instant now = clock.instant();
    if (!failure.reason().equals(lastReason)) {
      LOG.warn("cannot deliver to {}, and will try again: {}", outlet.name(), failure.reason());
    }
    lastReason = failure.reason();
    downSince = Objects.requireNonNullElse(downSince, now);
    Duration own = doubled(Duration.ofSeconds(1), failures++, LONGEST_BACK_OFF);
    Duration asked = Collections.min(List.of(failure.retryAfter(), LONGEST_WAIT));
    notBefore = now.plus(Collections.max(List.of(own, asked)));
  }

  private void setAside(PendingNotification batch, String reason) {
    answered();
    Instant now = clock.instant();
    String what =
        "%s rejects the message on incident %s".formatted(outlet.name(), SafeText.inert(batch.key));
    Instant first = batch.firstRejected();
    if (first == null) {
      LOG.warn("{}, which will be offered for {}: {}", what, Units.duration(GIVE_UP), reason);
    } else if (now.isAfter(first.plus(GIVE_UP))) {
      LOG.error("{}, which is now given up: {}", what, reason);
      meters.abandoned.increment();
      backlog.finish(batch, now);
    }
    batch.setAside(now, doubled(Duration.ofMinutes(1), batch.attempts() - 1, LONGEST_WAIT));
  }

  /** With up to a quarter more, so that the stacks of many users do not all return together. */
  private static Duration doubled(Duration first, int times, Duration most) {
    long millis = Math.min(first.toMillis() << Math.min(times, 16), most.toMillis());
    return Duration.ofMillis(millis + ThreadLocalRandom.current().nextLong(millis / 4));
  }
}
