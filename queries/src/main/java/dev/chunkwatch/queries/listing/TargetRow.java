package dev.chunkwatch.queries.listing;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.queries.alerts.AlertQueries;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A target, with what its firing alerts add.
 *
 * @param severity the worst among them
 * @param bytesAtRisk what its live writers have not flushed, or its alerts give as lost or in doubt
 */
public record TargetRow(
    @JsonUnwrapped TargetSummary target,
    TargetCondition condition,
    @Nullable Severity severity,
    long bytesAtRisk) {

  static final Comparator<TargetRow> WORST_FIRST =
      Comparator.comparing(TargetRow::severity, ListingSnapshot.SEVEREST_FIRST)
          .thenComparing(TargetRow::condition)
          .thenComparing(row -> row.target().key());

  static TargetRow of(TargetSummary target, List<Alert> alerts) {
    return new TargetRow(
        target,
        TargetCondition.of(target.state(), alerts),
        ListingSnapshot.worstFiring(alerts),
        Math.max(target.removed() ? 0 : target.unflushedBytes(), bytesAtRisk(alerts)));
  }

  /** The most that any firing alert gives, since those of one target count the same bytes. */
  static long bytesAtRisk(List<Alert> alerts) {
    return alerts.stream()
        .filter(AlertQueries::isFiring)
        .mapToLong(alert -> Objects.requireNonNullElse(alert.getBytesAtRisk(), 0L))
        .max()
        .orElse(0);
  }
}
