package dev.chunkwatch.connectors.api;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * A grouped notification, seen as the state of its one incident.
 *
 * @param news the alerts that have changed: firing ones first, then by falling severity
 * @param firing all firing alerts of the incident, changed or not
 */
public record IncidentSummary(List<Alert> news, List<Alert> firing) {
  private static final Comparator<Alert> BY_IMPORTANCE =
      Comparator.comparing((Alert alert) -> alert.getState() == AlertState.RESOLVED)
          .thenComparing(Alert::getSeverity, Comparator.reverseOrder());

  public static IncidentSummary of(Notification notification) {
    // A warning that ended because its fault happened is no good news, so it is left out.
    List<AlertChange> shown =
        notification.changes().stream().filter(one -> one.fires() || !one.supersedes()).toList();
    List<Alert> news =
        (shown.isEmpty() ? notification.changes() : shown)
            .stream().map(AlertChange::after).sorted(BY_IMPORTANCE).toList();
    String incident = news.get(0).getIncident();
    return new IncidentSummary(
        news,
        notification.firing().stream().filter(one -> one.getIncident().equals(incident)).toList());
  }

  /** The most important changed alert. All of them share its incident, job and user. */
  public Alert lead() {
    return news.get(0);
  }

  public boolean isResolved() {
    return firing.isEmpty();
  }

  public Severity severity() {
    return Collections.min(isResolved() ? news : firing, BY_IMPORTANCE).getSeverity();
  }

  public Instant time() {
    return Collections.max(news, Comparator.comparing(Alert::getUpdatedAt)).getUpdatedAt();
  }
}
