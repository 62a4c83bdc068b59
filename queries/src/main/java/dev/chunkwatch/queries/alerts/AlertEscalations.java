package dev.chunkwatch.queries.alerts;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Tells which states of alerts call for a response: an alert fires, or grows more severe. */
public final class AlertEscalations {
  /** By id: the highest severity of each firing alert. */
  private final Map<String, Severity> firing = new HashMap<>();

  /** By id: those of them that somebody else has responded to. */
  private final Map<String, Alert> handled = new HashMap<>();

  /** Takes a state that somebody else has responded to. */
  public void markHandled(Alert alert) {
    if (AlertQueries.isFiring(alert)) {
      firing.put(alert.getId(), alert.getSeverity());
      handled.put(alert.getId(), alert);
    } else {
      forget(alert);
    }
  }

  /** Takes an alert's next state, and returns whether it calls for a response. */
  public boolean escalates(Alert alert) {
    Alert old = handled.get(alert.getId());
    // A second death on one file changes the first one's alert, and needs its own response.
    if (old != null && !Objects.equals(old.getRun(), alert.getRun())) {
      forget(alert);
    }
    Severity before = firing.get(alert.getId());
    if (!AlertQueries.isFiring(alert)) {
      firing.remove(alert.getId());
      return false;
    } else if (before != null && alert.getSeverity().compareTo(before) <= 0) {
      return false;
    }
    firing.put(alert.getId(), alert.getSeverity());
    return true;
  }

  private void forget(Alert alert) {
    firing.remove(alert.getId());
    handled.remove(alert.getId());
  }
}
