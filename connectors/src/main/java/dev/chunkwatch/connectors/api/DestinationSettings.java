package dev.chunkwatch.connectors.api;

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
 * One destination's settings, under their keys without {@code notify.NAME}. No error message
 * repeats a value, since a secret may have been given under the wrong key.
 */
public final class DestinationSettings {
  public static final String PREFIX = "notify.";

  /** For one exchange with the service. */
  public static final Setting<Duration> TIMEOUT =
      duration("timeout", "15s", Duration.ofMillis(1), Duration.ofMinutes(2));

  private static final String FILE_SUFFIX = "-file";

  private final String name;
  private final Map<String, String> given;
  private final Function<Path, String> readFile;

  public DestinationSettings(
      String name, Map<String, String> given, Function<Path, String> readFile) {
    this.name = name;
    this.given = Map.copyOf(given);
    this.readFile = readFile;
  }

  public static Setting<Duration> duration(String key, String defaultValue) {
    return new Setting<>(
        key,
        defaultValue,
        withoutQuoting(Units::parseDuration, "a duration such as 30s, 5m or 2h"));
  }

  public static Setting<Duration> duration(
      String key, String defaultValue, Duration min, Duration max) {
    Function<String, Duration> parser = duration(key, defaultValue).parser();
    return new Setting<>(
        key,
        defaultValue,
        parser.andThen(
            duration -> {
              if (duration.compareTo(min) < 0 || duration.compareTo(max) > 0) {
                throw new IllegalArgumentException(
                    "it must be above 0 and at most " + Units.duration(max));
              }
              return duration;
            }));
  }

  /**
   * An absolute path. A background stack runs in another folder, where a relative one would differ.
   */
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

  /** The setting {@code KEY-file}, which names a file that holds the secret's value. */
  public static Setting<Path> fileOf(Setting<?> secret) {
    return path(secret.key() + FILE_SUFFIX);
  }

  /** Wraps a parser so that its error says what is wanted and does not quote the value. */
  public static <T> Function<String, T> withoutQuoting(Function<String, T> parser, String wanted) {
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
      throw invalid(setting.key(), "it is missing");
    }
    return new Settings(given).get(setting);
  }

  /** The given value, or else a default of this type of destination. */
  public <T> T getOr(Setting<T> setting, T defaultValue) {
    return has(setting) ? get(setting) : defaultValue;
  }

  /** A required value, given under its key or in the file that {@code KEY-file} names. */
  public <T> T secret(Setting<T> setting) {
    return optionalSecret(setting)
        .orElseThrow(
            () ->
                invalid(
                    setting.key(), "it is missing; give it, or " + setting.key() + FILE_SUFFIX));
  }

  public <T> Optional<T> optionalSecret(Setting<T> setting) {
    Setting<Path> file = fileOf(setting);
    if (!has(file)) {
      return has(setting) ? Optional.of(get(setting)) : Optional.empty();
    }
    if (has(setting)) {
      throw invalid(file.key(), "give this or " + setting.key() + ", not both");
    }
    try {
      return Optional.of(setting.parser().apply(readFile.apply(get(file)).strip()));
    } catch (IllegalArgumentException e) {
      throw invalid(file.key(), "in " + get(file) + ", " + e.getMessage());
    }
  }

  /** A copy in which a setting has this value, whether it was given directly or in a file. */
  public DestinationSettings with(Setting<?> setting, String text) {
    Map<String, String> changed = new HashMap<>(given);
    changed.remove(fileOf(setting).key());
    changed.put(setting.key(), text);
    return new DestinationSettings(name, changed, readFile);
  }

  public IllegalArgumentException invalid(String key, String what) {
    return new IllegalArgumentException("%s%s.%s: %s".formatted(PREFIX, name, key, what));
  }
}
