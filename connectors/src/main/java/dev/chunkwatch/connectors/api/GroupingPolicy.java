package dev.chunkwatch.connectors.api;

import dev.chunkwatch.schemas.Setting;
import java.time.Duration;

/**
 * How long an incident's changes are held, so that they make few notifications.
 *
 * @param quiet a notification waits until the incident has had no news for this long
 * @param followUp after a notification, more alerts of the same kinds wait this long
 */
public record GroupingPolicy(Duration quiet, Duration followUp) {
  public static final Setting<Duration> WAIT = DestinationSettings.duration("group-wait", "5s");
  public static final Setting<Duration> INTERVAL =
      DestinationSettings.duration("group-interval", "5m");

  public static GroupingPolicy of(DestinationSettings settings) {
    return new GroupingPolicy(settings.get(WAIT), settings.get(INTERVAL));
  }

  /** After this long a notification is sent even if news keeps coming. */
  public Duration maxWait() {
    return quiet.multipliedBy(12);
  }
}
