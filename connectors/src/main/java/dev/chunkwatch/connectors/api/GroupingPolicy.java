package dev.chunkwatch.connectors.api;

import dev.chunkwatch.schemas.Setting;
import java.time.Duration;

/**
 * Which changes make one notification, and how long they are held for that.
 *
 * @param quiet a notification waits until its group has had no news for this long
 * @param followUp after a notification, more alerts of the same kinds wait this long
 */
public record GroupingPolicy(Unit unit, Duration quiet, Duration followUp) {
  public static final Setting<Duration> WAIT = DestinationSettings.duration("group-wait", "5s");
  public static final Setting<Duration> INTERVAL =
      DestinationSettings.duration("group-interval", "5m");

  /** What one notification is about. */
  public enum Unit {
    /** An incident, from its start to its end. */
    INCIDENT,
    /** A user's firing alerts. Each cause is told once, and again only if it grows more severe. */
    USER
  }

  public static GroupingPolicy of(DestinationSettings settings) {
    return new GroupingPolicy(Unit.INCIDENT, settings.get(WAIT), settings.get(INTERVAL));
  }

  /** After this long a notification is sent even if news keeps coming. */
  public Duration maxWait() {
    return quiet.multipliedBy(12);
  }
}
