package dev.chunkwatch.connectors.api;

import dev.chunkwatch.schemas.Setting;
import java.time.Duration;

/**
 * How long an incident's news is held, so that it makes few messages.
 *
 * @param quiet a message waits until the incident has had no news for this long
 * @param followUp more of what a message has already said waits this long after it
 */
public record GroupingPolicy(Duration quiet, Duration followUp) {
  public static final Setting<Duration> WAIT = DestinationSettings.duration("group-wait", "5s");
  public static final Setting<Duration> INTERVAL =
      DestinationSettings.duration("group-interval", "5m");

  public static GroupingPolicy of(DestinationSettings options) {
    return new GroupingPolicy(options.get(WAIT), options.get(INTERVAL));
  }

  /** An incident that never falls quiet must still be told. */
  public Duration longestWait() {
    return quiet.multipliedBy(12);
  }
}
