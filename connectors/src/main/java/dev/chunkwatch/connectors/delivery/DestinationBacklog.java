package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.connectors.api.AlertChange;
import dev.chunkwatch.connectors.api.GroupingPolicy;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.destination.AlertDestination;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The firing alerts of one destination, and the changes not yet sent to it. It is rebuilt from the
 * whole topic, so only a checkpoint has to be stored.
 */
final class DestinationBacklog {
  /** Past this many changes, the rest wait in Kafka. */
  private static final int MAX_CHANGES = 50_000;

  private final AlertDestination destination;
  private final @Nullable GroupingPolicy grouping;
  private final DeliveryCheckpoint start;
  private final FiringAlertIndex firing = new FiringAlertIndex();
  private final SupersededAlerts superseded = new SupersededAlerts();
  private final ToldAlerts told = new ToldAlerts();
  private final HeldAlerts held;

  /** By {@link #groupOf group}, in the order in which they were opened. */
  private final Map<String, PendingNotification> pendingByKey = new LinkedHashMap<>();

  private final Set<String> undeliveredBeforeStart = new HashSet<>();
  private final Map<String, Sent> recentlySent = new HashMap<>();

  /** What was last sent about an incident, and until when more of the same is held. */
  private record Sent(Instant until, Set<String> headlines, boolean resolved) {}

  DestinationBacklog(AlertDestination destination, DeliveryCheckpoint start, Silences silences) {
    this.destination = destination;
    grouping = destination.connector().grouping().orElse(null);
    this.start = start;
    held = new HeldAlerts(silences, start.held(), this::groupOf);
  }

  void accept(long offset, Alert alert, Instant now) {
    String key = groupOf(alert);
    if (Collections.binarySearch(start.earlier(), offset) >= 0) {
      undeliveredBeforeStart.add(key);
    }
    boolean undelivered = offset >= start.from() || undeliveredBeforeStart.contains(key);
    if (!held.holds(new AlertChange(offset, firing.get(alert.getId()), alert), undelivered)) {
      apply(offset, alert, undelivered, now);
    }
  }

  /**
   * Queues what silences no longer hold, and takes back the waiting news that they now do. Requires
   * that all records before the start are accepted.
   */
  void applySilences(Silences silences, Instant now) {
    if (held.hasReviewed(silences)) {
      return;
    }
    held.review(silences).forEach(one -> apply(one.inGroupSince(), one.alert(), true, now));
    if (grouping == null) {
      return;
    }
    for (PendingNotification pending : List.copyOf(pendingByKey.values())) {
      for (AlertChange change : List.copyOf(pending.changes())) {
        Alert alert = change.after();
        Alert before = change.before();
        if (change.fires() && held.holdsPending(pending.firstOffset(), alert)) {
          withdraw(alert);
          firing.remove(alert);
          if (before != null) {
            firing.update(before);
          }
        } else if (before == null && silences.holding(alert).isPresent()) {
          withdraw(alert);
        }
      }
    }
  }

  /**
   * The due notification with the fewest attempts, so that one that always fails blocks no other.
   */
  Optional<PendingNotification> next(Instant now) {
    recentlySent.values().removeIf(sent -> !now.isBefore(sent.until()));
    boolean full = isFull();
    return pendingByKey.values().stream()
        .filter(pending -> !pending.isPostponed(now) && (full || isDue(pending, now)))
        .min(Comparator.comparingInt(PendingNotification::attempts));
  }

  Notification notification(PendingNotification pending) {
    List<String> touched =
        pending.changes().stream()
            .flatMap(change -> Stream.of(change.before(), change.after()))
            .filter(Objects::nonNull)
            .map(Alert::getIncident)
            .distinct()
            .toList();
    return new Notification(
        List.copyOf(pending.changes()),
        touched.stream().flatMap(incident -> firing.of(incident).stream()).toList(),
        superseded.of(touched));
  }

  Notification allFiring() {
    List<Alert> all = firing.all();
    return new Notification(
        List.of(), all, superseded.of(all.stream().map(Alert::getIncident).distinct().toList()));
  }

  void finish(PendingNotification pending, Instant now) {
    pendingByKey.remove(pending.key);
    for (AlertChange change : pending.changes()) {
      markDelivered(change);
      superseded.forgetIfEnded(change.after().getIncident(), firing);
    }
    if (grouping != null) {
      Set<String> headlines = new HashSet<>(pending.headlines);
      Collection<Alert> still = firingIn(pending);
      still.forEach(alert -> headlines.add(PendingNotification.headline(alert)));
      recentlySent.put(
          pending.key, new Sent(now.plus(grouping.followUp()), headlines, still.isEmpty()));
    }
  }

  Collection<PendingNotification> pending() {
    return pendingByKey.values();
  }

  int size() {
    return pendingByKey.values().stream().mapToInt(pending -> pending.changes().size()).sum();
  }

  boolean isFull() {
    return size() >= MAX_CHANGES;
  }

  /**
   * Requires that all records before {@code position} are accepted, and that it is past the start.
   */
  DeliveryCheckpoint checkpoint(long position) {
    return new DeliveryCheckpoint(
        position,
        pendingByKey.values().stream().map(PendingNotification::firstOffset).sorted().toList(),
        held.offsets());
  }

  /** Alerts of one group share a notification. Where nothing is grouped, all do. */
  private String groupOf(Alert alert) {
    if (grouping == null) {
      return "";
    }
    return isByUser() ? "user " + alert.getUser() : alert.getIncident();
  }

  private boolean isByUser() {
    return grouping != null && grouping.unit() == GroupingPolicy.Unit.USER;
  }

  /** The firing alerts of a notification's incident; none for a user's notification. */
  private Collection<Alert> firingIn(PendingNotification pending) {
    return isByUser() ? List.of() : firing.of(pending.key);
  }

  private void apply(long offset, Alert alert, boolean undelivered, Instant now) {
    Alert before = firing.get(alert.getId());
    // A destination that got an alert also gets its resolution, even if the route has stopped
    // matching. To outlast retention, the monitor repeats firing and unrepaired alerts.
    if (before == null
        ? !destination.wants(alert) || alert.getUnrepaired() != null
        : before.equals(alert)) {
      return;
    }
    firing.update(alert);
    AlertChange change = new AlertChange(offset, before, alert);
    if (grouping == null) {
      superseded.note(change, firing);
    } else if (before != null && !groupOf(before).equals(groupOf(alert))) {
      withdraw(before);
    }
    if (!undelivered) {
      markDelivered(change);
    } else if (grouping == null) {
      pendingFor(change, now).append(change);
    } else if (isByUser()) {
      queueForUser(change, now);
    } else if (change.isNews()) {
      pendingFor(change, now).merge(change, now);
    } else {
      Optional.ofNullable(pendingByKey.get(groupOf(alert)))
          .ifPresent(pending -> pending.amend(alert));
    }
  }

  private void queueForUser(AlertChange change, Instant now) {
    Alert alert = change.after();
    PendingNotification pending = pendingByKey.get(groupOf(alert));
    if (!change.fires() || !destination.wants(alert) || told.covers(alert)) {
      withdraw(alert);
      markDelivered(change);
    } else if (pending != null && pending.has(alert) && !change.isNews()) {
      pending.amend(alert);
    } else {
      pendingFor(change, now).merge(change, now);
    }
  }

  private void markDelivered(AlertChange change) {
    Alert alert = change.after();
    if (!change.fires()) {
      told.remove(alert);
      // The alert that supersedes a warning may come just after it.
      if (!change.supersedes()) {
        superseded.forgetIfEnded(alert.getIncident(), firing);
      }
    } else if (isByUser() && destination.wants(alert)) {
      told.add(alert);
    }
  }

  private PendingNotification pendingFor(AlertChange change, Instant now) {
    PendingNotification pending =
        pendingByKey.computeIfAbsent(
            groupOf(change.after()), key -> new PendingNotification(key, change.offset(), now));
    pending.include(change.offset());
    return pending;
  }

  private void withdraw(Alert alert) {
    pendingByKey.computeIfPresent(
        groupOf(alert),
        (key, pending) -> {
          pending.withdraw(alert);
          return pending.changes().isEmpty() ? null : pending;
        });
  }

  /**
   * The pause after a notification ends early only for a new kind or severity, or when the incident
   * resolves or fires again.
   */
  private boolean isDue(PendingNotification pending, Instant now) {
    if (grouping == null) {
      return true;
    }
    Sent sent = recentlySent.get(pending.key);
    return pending.hasSettled(grouping, now)
        && (sent == null
            || !sent.headlines().containsAll(pending.headlines)
            || sent.resolved() != firingIn(pending).isEmpty());
  }
}
