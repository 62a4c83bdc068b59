package dev.chunkwatch.queries.alerts;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Resolve;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.AcknowledgementLimits;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the latest state of alerts, and acknowledges them. */
public record AlertQueries(RecordSource source) {
  public static boolean isFiring(Alert alert) {
    return alert.getState() == AlertState.FIRING;
  }

  /** Whether it fires, or has resolved although its fault was not repaired. */
  public static boolean isStanding(Alert alert) {
    return isFiring(alert) || alert.getUnrepaired() != null;
  }

  /** Selects the alerts of an incident, or else those of the jobs of a name, or else all. */
  public static RecordQuery<Alert> query(@Nullable String job, @Nullable String incident) {
    String term = incident != null ? incident : job;
    return term == null
        ? RecordQuery.all(RecordType.ALERTS)
        : RecordQuery.of(RecordType.ALERTS, Set.of(term));
  }

  /** {@code wanted} must do all the filtering, since a source may return more than the query. */
  public LatestRecords<Alert> open(RecordQuery<Alert> query, Predicate<Alert> wanted) {
    return new LatestRecords<>(source, query, alert -> wanted.test(alert) ? alert : null);
  }

  /** The alerts with these ids, and those of the incidents with them. */
  public LatestRecords<Alert> openNamed(List<String> ids) {
    return open(
        RecordQuery.of(RecordType.ALERTS, ids),
        alert -> ids.stream().anyMatch(id -> isNamed(alert, id)));
  }

  public static boolean isNamed(Alert alert, String id) {
    return id.equals(alert.getId()) || id.equals(alert.getIncident());
  }

  /**
   * Asks the monitor to show who is dealing with these alerts. Returns once Kafka has the request.
   *
   * @throws IllegalArgumentException with the reason if the name or the note will not do
   */
  public void acknowledge(List<Alert> alerts, String by, String note) throws InterruptedException {
    requireUsable(by, note);
    source.append(
        alerts.stream()
            .map(alert -> Map.entry(alert.getKey(), new Acknowledge(alert.getId(), by, note)))
            .toList());
  }

  /**
   * Those of the firing alerts that acknowledging these ids changes. An incident's id leaves out
   * the alerts that a colleague has acknowledged, and any whose note would be replaced by none.
   */
  public static List<Alert> toAcknowledge(
      List<Alert> firing, Collection<String> ids, String by, String note) {
    return firing.stream()
        .filter(
            alert -> {
              Acknowledgement taken = alert.getAcknowledgement();
              return taken == null
                  || ids.contains(alert.getId())
                  || (taken.getBy().equals(by) && !note.isEmpty());
            })
        .toList();
  }

  /** As {@link #acknowledge}, but asks the monitor to close the alerts. */
  public void resolve(List<Alert> alerts, String by, String note) throws InterruptedException {
    requireUsable(by, note);
    source.append(
        alerts.stream()
            .map(alert -> Map.entry(alert.getKey(), new Resolve(alert.getId(), by, note)))
            .toList());
  }

  private static void requireUsable(String by, String note) {
    if (by.isBlank() || by.length() > AcknowledgementLimits.MAX_NAME_LENGTH) {
      throw new IllegalArgumentException(
          "a name has 1 to " + AcknowledgementLimits.MAX_NAME_LENGTH + " characters");
    }
    if (note.length() > AcknowledgementLimits.MAX_NOTE_LENGTH) {
      throw new IllegalArgumentException(
          "a note has at most " + AcknowledgementLimits.MAX_NOTE_LENGTH + " characters");
    }
  }

  /** Whether an alert has a new acknowledgement, or has resolved and so will never show one. */
  public static boolean showsAcknowledgement(Alert before, Alert after) {
    return !isFiring(after)
        || (after.getAcknowledgement() != null
            && !after.getAcknowledgement().equals(before.getAcknowledgement()));
  }
}
