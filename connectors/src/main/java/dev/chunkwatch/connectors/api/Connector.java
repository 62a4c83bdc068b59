package dev.chunkwatch.connectors.api;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.Setting;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Sends notifications to one kind of service. Routing, grouping, retries and keeping the place in
 * the alerts topic are done for it.
 *
 * <p>To add one, copy {@code JsonLinesConnector}, or {@code SlackConnector} if it posts over HTTP,
 * and list its {@link Type} in {@code ConnectorTypes}.
 */
public interface Connector {
  /**
   * Returns once the service has the notification. One thread calls it, and may repeat a
   * notification after a failure or a restart.
   */
  void send(Notification notification) throws DeliveryException, InterruptedException;

  /**
   * If present, a notification has the news of one user, or that of one incident, which {@link
   * IncidentSummary} describes. Otherwise it has every change of every alert, in order.
   */
  default Optional<GroupingPolicy> grouping() {
    return Optional.empty();
  }

  /** Whether it has anybody to send this alert to. */
  default boolean accepts(Alert alert) {
    return true;
  }

  /** Whether it keeps a record and disturbs nobody, so that silences do not apply. */
  default boolean isArchive() {
    return false;
  }

  /** The minimum time between two notifications. */
  default Duration minInterval() {
    return Duration.ZERO;
  }

  /** How often it also gets a notification with all firing alerts and no changes. */
  default Optional<Duration> resendInterval() {
    return Optional.empty();
  }

  /**
   * Describes a kind of connector.
   *
   * @param name the value of {@code notify.NAME.type}
   * @param defaultSeverity the lowest severity sent unless {@code notify.NAME.severity} is set
   * @param settings the keys that it takes, apart from those of every destination
   * @param factory reads the settings and makes the connector, without contacting the service
   */
  record Type(
      String name,
      Severity defaultSeverity,
      List<Setting<?>> settings,
      Function<DestinationSettings, Connector> factory) {}
}
