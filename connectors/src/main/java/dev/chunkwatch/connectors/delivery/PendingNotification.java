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

/** Changes that will go in one message. */
final class PendingNotification {
  final String key;
  final long firstOffset;

  /** Each kind and severity that has fired in it. */
  final Set<String> headlines = new HashSet<>();

  /** By alert where only its latest state is told, and otherwise by offset. */
  private final Map<Object, AlertChange> changes = new LinkedHashMap<>();

  private final Instant opened;
  private Instant grown;
  private int attempts;
  private @Nullable Instant firstRejected;
  private Instant notBefore = Instant.MIN;

  PendingNotification(String key, long firstOffset, Instant now) {
    this.key = key;
    this.firstOffset = firstOffset;
    opened = now;
    grown = now;
  }

  static String headline(Alert alert) {
    return alert.getKind() + " " + alert.getSeverity();
  }

  Collection<AlertChange> changes() {
    return changes.values();
  }

  void append(AlertChange change) {
    changes.put(change.offset(), change);
  }

  /** Keeps one change an alert: from what was last told, to what holds now. */
  void merge(AlertChange news, Instant now) {
    changes.merge(
        news.after().getId(),
        news,
        (first, last) -> new AlertChange(last.offset(), first.before(), last.after()));
    if (news.fires() && headlines.add(headline(news.after()))) {
      // It is another message now, which has not been rejected.
      firstRejected = null;
      notBefore = Instant.MIN;
    }
    grown = now;
  }

  /** What is no news still makes a message that is waiting more exact. */
  void amend(Alert alert) {
    changes.computeIfPresent(
        alert.getId(), (id, old) -> new AlertChange(old.offset(), old.before(), alert));
  }

  void withdraw(Alert alert) {
    changes.remove(alert.getId());
  }

  boolean hasSettled(GroupingPolicy grouping, Instant now) {
    return !now.isBefore(grown.plus(grouping.quiet()))
        || !now.isBefore(opened.plus(grouping.longestWait()));
  }

  int attempts() {
    return attempts;
  }

  void attempted() {
    attempts++;
  }

  void setAside(Instant now, Duration time) {
    firstRejected = firstRejected == null ? now : firstRejected;
    notBefore = now.plus(time);
  }

  boolean isSetAside(Instant now) {
    return now.isBefore(notBefore);
  }

  @Nullable Instant firstRejected() {
    return firstRejected;
  }
}
