package dev.chunkwatch.connectors.api;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A record of the alerts topic.
 *
 * @param before the previous state of the same alert, if it was firing
 */
public record AlertChange(long offset, @Nullable Alert before, Alert after) {
  public boolean fires() {
    return after.getState() == AlertState.FIRING;
  }

  /** Whether the alert has moved to another incident, as unflushed data does after a kill. */
  public boolean changesIncident() {
    return before != null && !before.getIncident().equals(after.getIncident());
  }

  /**
   * Whether the earlier state has given way to one that is no better, although a service that goes
   * by severity, incident, job or user would see it end. A warning that resolves into the incident
   * that it warned of does so too.
   */
  public boolean supersedes() {
    if (before == null || after.getSeverity().compareTo(before.getSeverity()) < 0) {
      return false;
    }
    return changesIncident()
        || (fires()
            && (after.getSeverity() != before.getSeverity()
                || !Objects.equals(after.getJob(), before.getJob())
                || !Objects.equals(after.getUser(), before.getUser())));
  }

  /** Whether people are notified of it. New evidence or an acknowledgement is not news. */
  public boolean isNews() {
    if (before == null) {
      return fires();
    }
    return !fires() || changesIncident() || after.getSeverity().compareTo(before.getSeverity()) > 0;
  }
}
