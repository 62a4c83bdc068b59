package dev.chunkwatch.connectors.api;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * A grouped message, as the news of its one incident.
 *
 * @param news the alerts that have changed, those that matter most first
 * @param firing all of the incident's alerts that fire, changed or not
 */
public record IncidentSummary(List<Alert> news, List<Alert> firing) {
  private static final Comparator<Alert> WEIGHT =
      Comparator.comparing((Alert alert) -> alert.getState() == AlertState.RESOLVED)
          .thenComparing(Alert::getSeverity, Comparator.reverseOrder());

  public static IncidentSummary of(Notification message) {
    List<Alert> news = message.changes().stream().map(AlertChange::after).sorted(WEIGHT).toList();
    String incident = news.get(0).getIncident();
    return new IncidentSummary(
        news, message.firing().stream().filter(one -> one.getIncident().equals(incident)).toList());
  }

  /** Its incident, job and user are those of them all. */
  public Alert lead() {
    return news.get(0);
  }

  public boolean isResolved() {
    return firing.isEmpty();
  }

  public Severity severity() {
    return Collections.min(isResolved() ? news : firing, WEIGHT).getSeverity();
  }

  public Instant time() {
    return Collections.max(news, Comparator.comparing(Alert::getUpdatedAt)).getUpdatedAt();
  }
}
