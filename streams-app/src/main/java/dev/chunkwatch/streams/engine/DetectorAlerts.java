package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import java.util.List;
import java.util.function.Predicate;

/**
 * One detector's alerts under one key. Each has a slot, such as a job's id. Raising an alert in a
 * slot where one already fires updates that one.
 */
public final class DetectorAlerts {
  private final FiringAlerts all;
  private final AlertNotes notes;
  private final AlertKind kind;

  DetectorAlerts(KeyTransaction transaction, AlertKind kind) {
    all = transaction.alerts;
    notes = transaction.alertNotes;
    this.kind = kind;
  }

  /**
   * Fires an alert, or updates the one in that slot.
   *
   * @param cause makes a new alert's id differ from an earlier one's; an event's id will do
   */
  public void raise(String slot, String cause, AlertDraft draft) {
    all.raise(kind, slot, cause, draft);
  }

  /** An alert that was closed with its fault unrepaired still counts. */
  public boolean isFiring(String slot) {
    return all.holds(kind, slot);
  }

  /** Whether the slot's alert fires, or was closed after it had told of this writer's run. */
  public boolean hasTold(String slot, Writer writer) {
    Alert alert = all.in(kind, slot);
    return alert != null
        && (alert.getUnrepaired() == null || writer.getRun().equals(alert.getRun()));
  }

  public boolean isAnyFiring() {
    return !all.held(kind).isEmpty();
  }

  /** {@code reason} is a sentence for users, here and below. */
  public void resolve(String slot, String reason) {
    all.resolve(FiringAlerts.rowId(kind, slot), reason);
  }

  /** Resolves an alert that has turned out to have lost nothing. */
  public void resolveHarmless(String slot, String reason) {
    all.resolve(FiringAlerts.rowId(kind, slot), reason, next -> next.setBytesAtRisk(0L));
  }

  public void resolveSlots(Predicate<String> slots, String reason) {
    List.copyOf(all.held(kind).keySet()).stream()
        .filter(row -> slots.test(row.substring(FiringAlerts.rowId(kind, "").length())))
        .forEach(row -> all.resolve(row, reason));
  }

  public void resolveAll(String reason) {
    resolveIf(alert -> true, reason);
  }

  public void resolveIf(Predicate<Alert> over, String reason) {
    all.resolveIf(over.and(kind::matches), reason);
  }

  /**
   * Ends the selected warnings because their job has failed. They move to that failure's incident,
   * by which a destination knows that this is no good news.
   */
  public void supersede(Predicate<String> slots, String reason) {
    all.held(kind)
        .forEach(
            (row, alert) -> {
              if (slots.test(row.substring(FiringAlerts.rowId(kind, "").length()))) {
                String incident = Incident.of(Incident.JOB_DEATH, alert).id();
                all.resolve(row, reason, next -> next.setIncident(incident));
              }
            });
  }

  /** Attaches a verdict to each of them that fires. */
  public void showVerdict(Verdict verdict) {
    notes.showVerdict(kind::matches, verdict);
  }
}
