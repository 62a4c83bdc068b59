package dev.chunkwatch.connectors;

import dev.chunkwatch.schemas.Setting;
import java.time.Duration;

/**
 * How long an incident's news is held, so that it makes few messages.
 *
 * @param quiet a message waits until the incident has had no news for this long
 * @param followUp more of what a message has already said waits this long after it
 */
record Grouping(Duration quiet, Duration followUp) {
  static final Setting<Duration> WAIT = Options.duration("group-wait", "5s");
  static final Setting<Duration> INTERVAL = Options.duration("group-interval", "5m");

  static Grouping of(Options options) {
    return new Grouping(options.get(WAIT), options.get(INTERVAL));
  }

  /** An incident that never falls quiet must still be told. */
  Duration longestWait() {
    return quiet.multipliedBy(12);
  }
}
