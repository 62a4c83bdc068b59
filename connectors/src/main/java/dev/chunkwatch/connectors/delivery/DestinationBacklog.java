package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.connectors.api.AlertChange;
import dev.chunkwatch.connectors.api.GroupingPolicy;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.connectors.destination.AlertRoute;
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

  private final AlertRoute route;
  private final @Nullable GroupingPolicy grouping;
  private final DeliveryCheckpoint start;
  private final FiringAlertIndex firing = new FiringAlertIndex();

  /** By incident, or all under one key where nothing is grouped. Oldest first. */
  private final Map<String, PendingNotification> pendingByKey = new LinkedHashMap<>();

  private final Set<String> undeliveredBeforeStart = new HashSet<>();
  private final Map<String, Sent> recentlySent = new HashMap<>();

  /** What was last sent about an incident, and until when more of the same is held. */
  private record Sent(Instant until, Set<String> headlines, boolean resolved) {}

  DestinationBacklog(AlertDestination destination, DeliveryCheckpoint start) {
    route = destination.route();
    grouping = destination.connector().grouping().orElse(null);
    this.start = start;
  }

  void accept(long offset, Alert alert, Instant now) {
    String key = grouping == null ? "" : alert.getIncident();
    if (Collections.binarySearch(start.earlier(), offset) >= 0) {
      undeliveredBeforeStart.add(key);
    }
    Alert before = firing.get(alert.getId());
    // A destination that got an alert also gets its resolution, even if the route has stopped
    // matching.
    if (before == null && !route.matches(alert)) {
      return;
    }
    firing.update(alert);
    AlertChange change = new AlertChange(offset, before, alert);
    if (grouping != null && before != null && change.changesIncident()) {
      withdraw(before);
    }
    if (offset < start.from() && !undeliveredBeforeStart.contains(key)) {
      return;
    }
    if (grouping == null) {
      pendingFor(key, offset, now).append(change);
    } else if (change.isNews()) {
      pendingFor(key, offset, now).merge(change, now);
    } else {
      Optional.ofNullable(pendingByKey.get(key)).ifPresent(pending -> pending.amend(alert));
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
    List<Alert> touched =
        pending.changes().stream()
            .flatMap(change -> Stream.of(change.before(), change.after()))
            .filter(Objects::nonNull)
            .map(Alert::getIncident)
            .distinct()
            .flatMap(incident -> firing.of(incident).stream())
            .toList();
    return new Notification(List.copyOf(pending.changes()), touched);
  }

  Notification allFiring() {
    return new Notification(List.of(), firing.all());
  }

  void finish(PendingNotification pending, Instant now) {
    pendingByKey.remove(pending.key);
    if (grouping != null) {
      Set<String> headlines = new HashSet<>(pending.headlines);
      Collection<Alert> still = firing.of(pending.key);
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
        position, pendingByKey.values().stream().map(pending -> pending.firstOffset).toList());
  }

  private PendingNotification pendingFor(String key, long offset, Instant now) {
    return pendingByKey.computeIfAbsent(key, any -> new PendingNotification(key, offset, now));
  }

  private void withdraw(Alert moved) {
    pendingByKey.computeIfPresent(
        moved.getIncident(),
        (key, pending) -> {
          pending.withdraw(moved);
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
            || sent.resolved() != firing.of(pending.key).isEmpty());
  }
}
