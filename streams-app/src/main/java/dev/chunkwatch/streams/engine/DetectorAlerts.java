package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AlertKind;
import java.util.function.Predicate;

/**
 * One detector's alerts under one key. Each has a slot, such as a job's id. Raising an alert in a
 * slot where one already fires updates that one.
 */
public final class DetectorAlerts {
  private final FiringAlerts all;
  private final AlertKind kind;

  DetectorAlerts(FiringAlerts all, AlertKind kind) {
    this.all = all;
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

  public boolean isFiring(String slot) {
    return all.isFiring(kind, slot);
  }

  public boolean isAnyFiring() {
    return !all.firing(kind).isEmpty();
  }

  public void resolve(String slot) {
    all.resolve(FiringAlerts.rowId(kind, slot));
  }

  public void resolveAll() {
    resolveIf(alert -> true);
  }

  public void resolveIf(Predicate<Alert> over) {
    all.firing(kind)
        .forEach(
            (id, alert) -> {
              if (over.test(alert)) {
                all.resolve(id);
              }
            });
  }

  /** Attaches a verdict to each of them that fires. */
  public void showVerdict(Verdict verdict) {
    all.showVerdict(all.firing(kind), verdict);
  }
}
