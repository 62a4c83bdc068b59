package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The firing alerts that have one cause.
 *
 * @param worst the most severe, which is shown for all
 * @param acknowledged whether each of them is
 * @param notes all that was said in acknowledging any of them, oldest first
 */
public record IncidentRow(
    String id,
    Alert worst,
    List<String> kinds,
    int alerts,
    long targets,
    boolean acknowledged,
    List<Acknowledgement> notes) {

  /** {@code alerts} has the worst first. */
  static IncidentRow of(List<Alert> alerts) {
    return new IncidentRow(
        alerts.get(0).getIncident(),
        alerts.get(0),
        alerts.stream().map(Alert::getKind).distinct().sorted().toList(),
        alerts.size(),
        alerts.stream().map(Alert::getPath).filter(Objects::nonNull).distinct().count(),
        alerts.stream().allMatch(alert -> alert.getAcknowledgement() != null),
        notes(alerts));
  }

  /** A note on a whole incident is on each of its alerts, at slightly different times. */
  public static List<Acknowledgement> notes(List<Alert> alerts) {
    Map<List<String>, Acknowledgement> distinct = new LinkedHashMap<>();
    alerts.stream()
        .map(Alert::getAcknowledgement)
        .filter(Objects::nonNull)
        .sorted(Comparator.comparing(Acknowledgement::getAt))
        .forEach(one -> distinct.putIfAbsent(List.of(one.getBy(), one.getNote()), one));
    return List.copyOf(distinct.values());
  }
}
