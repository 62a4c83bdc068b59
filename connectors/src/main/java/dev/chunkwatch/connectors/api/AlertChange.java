package dev.chunkwatch.connectors.api;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import org.jspecify.annotations.Nullable;

/**
 * A record of the alerts topic.
 *
 * @param before the same alert until then, if it was firing
 */
public record AlertChange(long offset, @Nullable Alert before, Alert after) {
  public boolean fires() {
    return after.getState() == AlertState.FIRING;
  }

  /** Whether another cause has taken the alert over, as a kill does a warning of unflushed data. */
  public boolean moves() {
    return before != null && !before.getIncident().equals(after.getIncident());
  }

  /** Whether it is worth disturbing somebody: fresh evidence or an acknowledgement is not. */
  public boolean isNews() {
    if (before == null) {
      return fires();
    }
    return !fires() || moves() || after.getSeverity().compareTo(before.getSeverity()) > 0;
  }
}
