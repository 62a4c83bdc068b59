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
 * What fires for one destination, and what it has yet to be told. It is given the whole topic from
 * the beginning, and so needs no memory but a bookmark.
 */
final class DestinationBacklog {
  /** Past this many changes, the rest wait in Kafka. */
  private static final int MAX_CHANGES = 50_000;

  private final AlertRoute route;
  private final @Nullable GroupingPolicy grouping;
  private final DeliveryCheckpoint start;
  private final FiringAlertIndex firing = new FiringAlertIndex();

  /** By incident, or all under one key where nothing is grouped. Oldest first. */
  private final Map<String, PendingNotification> batches = new LinkedHashMap<>();

  private final Set<String> owedBeforeStart = new HashSet<>();
  private final Map<String, Told> lately = new HashMap<>();

  /** What messages have said of an incident, and until when more of the same is held. */
  private record Told(Instant until, Set<String> headlines, boolean resolved) {}

  DestinationBacklog(AlertDestination outlet, DeliveryCheckpoint start) {
    route = outlet.route();
    grouping = outlet.connector().grouping().orElse(null);
    this.start = start;
  }

  void accept(long offset, Alert alert, Instant now) {
    String key = grouping == null ? "" : alert.getIncident();
    if (Collections.binarySearch(start.earlier(), offset) >= 0) {
      owedBeforeStart.add(key);
    }
    Alert before = firing.get(alert.getId());
    // Whoever was told of an alert hears its end, even if it has since left the route.
    if (before == null && !route.matches(alert)) {
      return;
    }
    firing.update(alert);
    AlertChange change = new AlertChange(offset, before, alert);
    if (grouping != null && before != null && change.moves()) {
      withdraw(before);
    }
    if (offset < start.from() && !owedBeforeStart.contains(key)) {
      return;
    }
    if (grouping == null) {
      batch(key, offset, now).append(change);
    } else if (change.isNews()) {
      batch(key, offset, now).merge(change, now);
    } else {
      Optional.ofNullable(batches.get(key)).ifPresent(batch -> batch.amend(alert));
    }
  }

  /** The one tried least, so that a message that always fails blocks no other. */
  Optional<PendingNotification> next(Instant now) {
    lately.values().removeIf(told -> !now.isBefore(told.until()));
    boolean full = isFull();
    return batches.values().stream()
        .filter(batch -> !batch.isSetAside(now) && (full || isDue(batch, now)))
        .min(Comparator.comparingInt(PendingNotification::attempts));
  }

  Notification message(PendingNotification batch) {
    List<Alert> touched =
        batch.changes().stream()
            .flatMap(change -> Stream.of(change.before(), change.after()))
            .filter(Objects::nonNull)
            .map(Alert::getIncident)
            .distinct()
            .flatMap(incident -> firing.of(incident).stream())
            .toList();
    return new Notification(List.copyOf(batch.changes()), touched);
  }

  Notification allFiring() {
    return new Notification(List.of(), firing.all());
  }

  void finish(PendingNotification batch, Instant now) {
    batches.remove(batch.key);
    if (grouping != null) {
      Set<String> headlines = new HashSet<>(batch.headlines);
      Collection<Alert> still = firing.of(batch.key);
      still.forEach(alert -> headlines.add(PendingNotification.headline(alert)));
      lately.put(batch.key, new Told(now.plus(grouping.followUp()), headlines, still.isEmpty()));
    }
  }

  Collection<PendingNotification> batches() {
    return batches.values();
  }

  int size() {
    return batches.values().stream().mapToInt(batch -> batch.changes().size()).sum();
  }

  boolean isFull() {
    return size() >= MAX_CHANGES;
  }

  /** Given that all before {@code position} has been accepted, which must reach the start. */
  DeliveryCheckpoint bookmark(long position) {
    return new DeliveryCheckpoint(
        position, batches.values().stream().map(batch -> batch.firstOffset).toList());
  }

  private PendingNotification batch(String key, long offset, Instant now) {
    return batches.computeIfAbsent(key, any -> new PendingNotification(key, offset, now));
  }

  private void withdraw(Alert moved) {
    batches.computeIfPresent(
        moved.getIncident(),
        (key, batch) -> {
          batch.withdraw(moved);
          return batch.changes().isEmpty() ? null : batch;
        });
  }

  /**
   * Only a new kind or severity, or the incident's end or return, breaks the pause after a message.
   */
  private boolean isDue(PendingNotification batch, Instant now) {
    if (grouping == null) {
      return true;
    }
    Told told = lately.get(batch.key);
    return batch.hasSettled(grouping, now)
        && (told == null
            || !told.headlines().containsAll(batch.headlines)
            || told.resolved() != firing.of(batch.key).isEmpty());
  }
}
