package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import java.util.IdentityHashMap;
import java.util.Map;

/** Settings whose values are parsed once, since rules read them for every record. */
final class ParsedSettings {
  private final Settings settings;
  private final IdentityHashMap<Setting<?>, Object> values = new IdentityHashMap<>();

  ParsedSettings(Settings settings) {
    this.settings = settings;
  }

  boolean areFrom(Map<String, String> given) {
    return settings.given().equals(given);
  }

  @SuppressWarnings("unchecked") // Each value comes from its own setting's parser.
  <T> T get(Setting<T> setting) {
    return (T) values.computeIfAbsent(setting, settings::get);
  }
}
