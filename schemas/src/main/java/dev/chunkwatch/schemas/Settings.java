package dev.chunkwatch.schemas;

import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;

/** Values that were given for settings, as text. Ticks carry those of the rules in this form. */
public record Settings(Map<String, String> given) {
  public static final Settings DEFAULTS = new Settings(Map.of());

  public Settings {
    given = Map.copyOf(given);
  }

  /**
   * The value in force.
   *
   * @throws IllegalArgumentException if the given text does not parse
   */
  public <T> T get(Setting<T> setting) {
    return setting.parser().apply(text(setting));
  }

  /** Exactly these settings, each spelled out, so that a later change of default alters nothing. */
  public Settings spelledOut(Collection<Setting<?>> settings) {
    Map<String, String> all = new TreeMap<>();
    settings.forEach(setting -> all.put(setting.key(), text(setting)));
    return new Settings(all);
  }

  /** A copy that uses this default for the setting, unless a value was given. */
  public Settings withDefault(Setting<?> setting, String defaultValue) {
    Map<String, String> all = new TreeMap<>(given);
    all.putIfAbsent(setting.key(), defaultValue);
    return new Settings(all);
  }

  private String text(Setting<?> setting) {
    return given.getOrDefault(setting.key(), setting.defaultValue());
  }
}
