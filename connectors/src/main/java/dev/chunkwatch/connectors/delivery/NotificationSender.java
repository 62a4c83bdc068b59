package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.api.SafeText;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends the due notifications of a backlog, and decides when to retry or give up. */
final class NotificationSender {
  private static final Logger LOG = LoggerFactory.getLogger(NotificationSender.class);

  private static final RetryPolicy AFTER_OUTAGE =
      new RetryPolicy(Duration.ofSeconds(1), Duration.ofMinutes(1));
  private static final RetryPolicy AFTER_REJECTION =
      new RetryPolicy(Duration.ofMinutes(1), Duration.ofHours(1));
  private static final RetryPolicy AFTER_DEFERRAL =
      new RetryPolicy(Duration.ofSeconds(5), Duration.ofMinutes(15));
  private static final Duration MAX_RETRY_AFTER = Duration.ofHours(1);

  /**
   * Long, because receivers also answer 400 to a wrong signature, which an operator can correct.
   */
  private static final Duration GIVE_UP_AFTER = Duration.ofHours(24);

  /** How long a failing or hung destination keeps a background stack up. */
  private static final Duration KEEP_ALIVE = Duration.ofMinutes(2);

  private final AlertDestination destination;
  private final DestinationBacklog backlog;
  private final DestinationMeters meters;
  private final InstantSource clock;
  private final Retries retries;
  private Instant notBefore = Instant.MIN;
  private Instant resendAt = Instant.MIN;

  private @Nullable Instant downSince;

  NotificationSender(
      AlertDestination destination,
      DestinationBacklog backlog,
      DestinationMeters meters,
      InstantSource clock) {
    this.destination = destination;
    this.backlog = backlog;
    this.meters = meters;
    this.clock = clock;
    retries = new Retries(AFTER_OUTAGE, "deliver to " + destination.name());
  }

  /** Tries to send at most one notification, and returns whether it tried. */
  boolean step() throws InterruptedException {
    Instant now = clock.instant();
    if (now.isBefore(notBefore)) {
      return false;
    }
    Optional<Duration> resendInterval = destination.connector().resendInterval();
    if (resendInterval.isPresent() && !now.isBefore(resendAt)) {
      Notification all = backlog.allFiring();
      if (all.firing().isEmpty() || send(all, null)) {
        resendAt = now.plus(resendInterval.get());
      }
      return true;
    }
    Optional<PendingNotification> pending = backlog.next(now);
    if (pending.isPresent() && send(backlog.notification(pending.get()), pending.get())) {
      backlog.finish(pending.get(), clock.instant());
    }
    return pending.isPresent();
  }

  /** Until when the process should stay up for undelivered notifications. */
  Instant busyUntil() {
    if (backlog.pending().stream().allMatch(pending -> pending.firstRejected() != null)) {
      return Instant.MIN;
    }
    return Objects.requireNonNullElse(downSince, clock.instant()).plus(KEEP_ALIVE);
  }

  /** Since when the service has been down, or has rejected a notification that is still pending. */
  Optional<Instant> failingSince() {
    return Stream.concat(
            Stream.of(downSince),
            backlog.pending().stream().map(PendingNotification::firstRejected))
        .filter(Objects::nonNull)
        .min(Instant::compareTo);
  }

  private boolean send(Notification notification, @Nullable PendingNotification pending)
      throws InterruptedException {
    if (pending != null) {
      pending.attempted();
    }
    try {
      attempt(notification);
    } catch (DeliveryException e) {
      meters.failures.increment();
      // Without grouping there is only one pending notification, so none could pass it.
      if (e.kind() == DeliveryException.Kind.OUTAGE
          || pending == null
          || destination.connector().grouping().isEmpty()) {
        backOff(e);
      } else if (e.kind() == DeliveryException.Kind.DEFERRAL) {
        defer(pending, e.reason());
      } else {
        postpone(pending, e.reason());
      }
      return false;
    }
    meters.deliveries.increment();
    markReachable();
    return true;
  }

  /**
   * Treats a connector's bug as a rejection, so that one alert cannot end the process at each
   * start. The exception's message is left out, since it may hold a secret.
   */
  private void attempt(Notification notification) throws DeliveryException, InterruptedException {
    try {
      destination.connector().send(notification);
    } catch (RuntimeException e) {
      throw DeliveryException.rejection("the message cannot be written: " + e.getClass().getName());
    }
  }

  private void markReachable() {
    if (downSince != null) {
      LOG.info("{} answers again", destination.name());
    }
    downSince = null;
    retries.succeeded();
    notBefore = clock.instant().plus(destination.connector().minInterval());
  }

  private void backOff(DeliveryException failure) {
    Instant now = clock.instant();

    downSince = Objects.requireNonNullElse(downSince, now);
    Duration backOff = retries.failed(failure.reason());
    Duration asked = Collections.min(List.of(failure.retryAfter(), MAX_RETRY_AFTER));
    notBefore = now.plus(Collections.max(List.of(backOff, asked)));
  }

  private void defer(PendingNotification pending, String reason) {
    markReachable();
    if (pending.firstRejected() == null) {
      LOG.warn(
          "{} does not take a message, which will be offered again: {}",
          destination.name(),
          reason);
    }
    pending.postpone(clock.instant(), AFTER_DEFERRAL.delay(pending.attempts()));
  }

  private void postpone(PendingNotification pending, String reason) {
    markReachable();
    Instant now = clock.instant();
    String what =
        "%s rejects the message on incident %s"
            .formatted(destination.name(), SafeText.escape(pending.key));
    Instant first = pending.firstRejected();
    if (first == null) {
      LOG.warn("{}, which will be offered for {}: {}", what, Units.duration(GIVE_UP_AFTER), reason);
    } else if (now.isAfter(first.plus(GIVE_UP_AFTER))) {
      LOG.error("{}, which is now given up: {}", what, reason);
      meters.abandoned.increment();
      backlog.finish(pending, now);
    }
    pending.postpone(now, AFTER_REJECTION.delay(pending.attempts()));
  }
}
