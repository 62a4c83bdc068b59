package dev.chunkwatch.queries.listing;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.schemas.AlertJson;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A target, with what its firing alerts add.
 *
 * @param severity the worst among them
 * @param bytesAtRisk what no flush has made reachable, whether its writer is at work or dead
 */
public record TargetRow(
    @JsonUnwrapped TargetSummary target, @Nullable Severity severity, long bytesAtRisk) {

  static final Comparator<TargetRow> WORST_FIRST =
      Comparator.comparing(TargetRow::severity, ListingSnapshot.SEVEREST_FIRST)
          .thenComparing(row -> row.target().state())
          .thenComparing(row -> row.target().key());

  static TargetRow of(TargetSummary target, List<Alert> alerts) {
    long bytes = target.unflushedBytes();
    // A file state counts only live writers. What a dead one left is in its alert.
    for (Alert alert : alerts) {
      if (AlertQueries.isFiring(alert) && alert.getSeverity() == Severity.CRITICAL) {
        bytes = Math.max(bytes, AlertJson.evidence(alert).path("unflushed_bytes").asLong());
      }
    }
    return new TargetRow(target, ListingSnapshot.worstFiring(alerts), target.removed() ? 0 : bytes);
  }
}
