package dev.chunkwatch.connectors.destination;

import dev.chunkwatch.connectors.api.Connector;
import java.time.Duration;

/**
 * One destination of alerts.
 *
 * @param catchUp how much of the past it gets when it is new
 */
public record AlertDestination(
    String name, AlertRoute route, Duration catchUp, Connector connector) {
  /** Whether the settings call it so: {@code ops} also stands for its replicas {@code ops.N}. */
  boolean isCalled(String word) {
    return name.equals(word) || name.startsWith(word + ".");
  }
}
