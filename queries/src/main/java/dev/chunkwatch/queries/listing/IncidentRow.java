package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.Alert;
import java.util.List;
import java.util.Objects;

/**
 * The firing alerts that have one cause.
 *
 * @param worst the most severe, which is shown for all
 * @param acknowledged whether each of them is
 */
public record IncidentRow(
    String id, Alert worst, List<String> kinds, int alerts, long targets, boolean acknowledged) {

  /** {@code alerts} has the worst first. */
  static IncidentRow of(List<Alert> alerts) {
    return new IncidentRow(
        alerts.get(0).getIncident(),
        alerts.get(0),
        alerts.stream().map(Alert::getKind).distinct().sorted().toList(),
        alerts.size(),
        alerts.stream().map(Alert::getPath).filter(Objects::nonNull).distinct().count(),
        alerts.stream().allMatch(alert -> alert.getAcknowledgement() != null));
  }
}
