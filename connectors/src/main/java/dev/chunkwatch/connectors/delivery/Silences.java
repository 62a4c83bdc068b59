package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.schemas.SilenceRules;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The silences at one moment, by a name that is short enough for a checkpoint.
 *
 * @param known includes those that ended recently
 */
record Silences(Map<String, Silence> known, Map<String, Silence> active) {
  static final Silences NONE = new Silences(Map.of(), Map.of());

  static Silences at(Instant now, Collection<Silence> all) {
    Map<String, Silence> known = new HashMap<>();
    for (Silence silence : all) {
      known.put(SilenceRules.shortName(silence), silence);
    }
    Map<String, Silence> active = new HashMap<>(known);
    active.values().removeIf(silence -> !SilenceRules.isActive(silence, now));
    return new Silences(known, active);
  }

  /** The name of an active silence that matches the alert. */
  Optional<String> holding(Alert alert) {
    return active.entrySet().stream()
        .filter(named -> SilenceRules.matches(named.getValue(), alert))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  /** A silence that is no longer known may have matched any alert. */
  boolean mayHaveHeld(String name, Alert alert) {
    Silence silence = known.get(name);
    return silence == null || SilenceRules.matches(silence, alert);
  }
}
