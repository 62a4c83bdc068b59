package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.connectors.api.AlertChange;
import dev.chunkwatch.connectors.api.GroupingPolicy;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Changes that wait to be sent in one notification. */
final class PendingNotification {
  final String key;

  /** Each kind and severity that has fired in it. */
  final Set<String> headlines = new HashSet<>();

  /** Keyed by alert id when grouped, which keeps only the latest state, and otherwise by offset. */
  private final Map<Object, AlertChange> changes = new LinkedHashMap<>();

  private final Instant openedAt;
  private long firstOffset;
  private Instant lastNewsAt;
  private int attempts;
  private @Nullable Instant firstRejected;
  private Instant notBefore = Instant.MIN;

  PendingNotification(String key, long firstOffset, Instant now) {
    this.key = key;
    this.firstOffset = firstOffset;
    openedAt = now;
    lastNewsAt = now;
  }

  static String headline(Alert alert) {
    return alert.getKind() + " " + alert.getSeverity();
  }

  long firstOffset() {
    return firstOffset;
  }

  /** An alert that a silence has released may be older than all others here. */
  void include(long offset) {
    firstOffset = Math.min(firstOffset, offset);
  }

  boolean has(Alert alert) {
    return changes.containsKey(alert.getId());
  }

  Collection<AlertChange> changes() {
    return changes.values();
  }

  void append(AlertChange change) {
    changes.put(change.offset(), change);
  }

  /** Keeps one change for each alert: from the state last sent to the current one. */
  void merge(AlertChange news, Instant now) {
    changes.merge(
        news.after().getId(),
        news,
        (first, last) -> new AlertChange(last.offset(), first.before(), last.after()));
    if (news.fires() && headlines.add(headline(news.after()))) {
      // With a new kind or severity it is a different notification, so try it at once.
      firstRejected = null;
      notBefore = Instant.MIN;
    }
    lastNewsAt = now;
  }

  /** Updates an alert that is already waiting, without delaying the notification. */
  void amend(Alert alert) {
    changes.computeIfPresent(
        alert.getId(), (id, old) -> new AlertChange(old.offset(), old.before(), alert));
  }

  void withdraw(Alert alert) {
    changes.remove(alert.getId());
  }

  boolean hasSettled(GroupingPolicy grouping, Instant now) {
    return !now.isBefore(lastNewsAt.plus(grouping.quiet()))
        || !now.isBefore(openedAt.plus(grouping.maxWait()));
  }

  int attempts() {
    return attempts;
  }

  void attempted() {
    attempts++;
  }

  void postpone(Instant now, Duration time) {
    firstRejected = firstRejected == null ? now : firstRejected;
    notBefore = now.plus(time);
  }

  boolean isPostponed(Instant now) {
    return now.isBefore(notBefore);
  }

  @Nullable Instant firstRejected() {
    return firstRejected;
  }
}
