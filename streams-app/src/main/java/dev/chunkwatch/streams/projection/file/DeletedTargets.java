package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.streams.engine.FiringAlerts;
import dev.chunkwatch.streams.engine.ProjectionContext;
import java.util.function.Predicate;

/**
 * Resolves the alerts of a deleted target. A job may clean up after itself. One whose bad output
 * anybody else deletes has still lost it, so its critical alerts end unrepaired.
 */
public final class DeletedTargets {
  private DeletedTargets() {}

  /** Resolves only the alerts of the deleter's own user. */
  static void resolve(ProjectionContext context, Writer by) {
    String reason = "Job " + by.getJob() + " deleted the target.";
    context
        .alerts()
        .resolveIf(alert -> JobId.of(alert).filter(JobId.of(by)::equals).isPresent(), reason);
    resolve(context, alert -> !FiringAlerts.isOfAnother(alert, by.getUser()), reason);
  }

  /** For a deletion by anybody but the alert's own job. */
  public static void resolve(ProjectionContext context, Predicate<Alert> selected, String reason) {
    context
        .alerts()
        .resolveIf(
            selected.and(
                alert -> alert.getSeverity() != Severity.CRITICAL || alert.getJob() == null),
            reason);
    context.alerts().close(selected, Unrepaired.DELETED, reason);
  }
}
