package dev.chunkwatch.connectors.destination;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.connectors.api.Connector;
import java.time.Duration;

/**
 * One configured place to send alerts.
 *
 * @param catchUp how far back in the alerts topic a new destination starts
 */
public record AlertDestination(
    String name, AlertRoute route, Duration catchUp, Connector connector) {
  public boolean wants(Alert alert) {
    return route.matches(alert) && connector.accepts(alert);
  }

  /** Whether this name selects it: {@code ops} also stands for its replicas {@code ops.N}. */
  boolean hasName(String word) {
    return name.equals(word) || name.startsWith(word + ".");
  }
}
