package dev.chunkwatch.connectors.api;

import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Units;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * One destination's settings, under their short keys. No parser of these repeats the text that it
 * refuses, since a secret may have been given under the wrong key.
 */
public final class DestinationSettings {
  private static final String FILE = "-file";

  private final String name;
  private final Map<String, String> given;
  private final Function<Path, String> files;

  public DestinationSettings(String name, Map<String, String> given, Function<Path, String> files) {
    this.name = name;
    this.given = Map.copyOf(given);
    this.files = files;
  }

  public static Setting<Duration> duration(String key, String defaultValue) {
    return new Setting<>(
        key, defaultValue, discreet(Units::parseDuration, "a duration such as 30s, 5m or 2h"));
  }

  public static Setting<Duration> duration(
      String key, String defaultValue, Duration least, Duration most) {
    Function<String, Duration> parser = duration(key, defaultValue).parser();
    return new Setting<>(
        key,
        defaultValue,
        parser.andThen(
            duration -> {
              if (duration.compareTo(least) < 0 || duration.compareTo(most) > 0) {
                throw new IllegalArgumentException(
                    "it must be above 0 and at most " + Units.duration(most));
              }
              return duration;
            }));
  }

  /** A background stack runs in another folder, so a relative path would mean another file. */
  public static Setting<Path> path(String key) {
    return new Setting<>(
        key,
        "",
        text -> {
          if (!text.startsWith("/") || text.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("it is not an absolute path");
          }
          return Path.of(text);
        });
  }

  /** The setting that names a file which holds a secret one's value. */
  public static Setting<Path> fileOf(Setting<?> secret) {
    return path(secret.key() + FILE);
  }

  /** The same parser, which only says what it would take. */
  public static <T> Function<String, T> discreet(Function<String, T> parser, String wanted) {
    return text -> {
      try {
        return parser.apply(text);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException("it is not " + wanted);
      }
    };
  }

  public boolean has(Setting<?> setting) {
    return given.containsKey(setting.key());
  }

  /** The value in force. A setting with no default must have been given. */
  public <T> T get(Setting<T> setting) {
    if (setting.defaultValue().isEmpty() && !has(setting)) {
      throw mistake(setting.key(), "it is missing");
    }
    return new Settings(given).get(setting);
  }

  public <T> T secret(Setting<T> setting) {
    return optionalSecret(setting)
        .orElseThrow(
            () -> mistake(setting.key(), "it is missing; give it, or " + setting.key() + FILE));
  }

  public <T> Optional<T> optionalSecret(Setting<T> setting) {
    Setting<Path> file = fileOf(setting);
    if (!has(file)) {
      return has(setting) ? Optional.of(get(setting)) : Optional.empty();
    }
    if (has(setting)) {
      throw mistake(file.key(), "give this or " + setting.key() + ", not both");
    }
    try {
      return Optional.of(setting.parser().apply(files.apply(get(file)).strip()));
    } catch (IllegalArgumentException e) {
      throw mistake(file.key(), "in " + get(file) + ", " + e.getMessage());
    }
  }

  /** With this text for a secret, however that was given. */
  public DestinationSettings with(Setting<?> secret, String text) {
    Map<String, String> changed = new HashMap<>(given);
    changed.remove(fileOf(secret).key());
    changed.put(secret.key(), text);
    return new DestinationSettings(name, changed, files);
  }

  public IllegalArgumentException mistake(String key, String what) {
    return new IllegalArgumentException(
        "%s%s.%s: %s".formatted(AlertDestinations.PREFIX, name, key, what));
  }
}
