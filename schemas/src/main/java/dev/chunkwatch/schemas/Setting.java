package dev.chunkwatch.schemas;

import java.time.Duration;
import java.util.function.Function;

/**
 * One key of {@code --set} and of the settings file.
 *
 * @param defaultValue the value when none is given, as a user would write it
 * @param parser throws IllegalArgumentException, saying what is accepted, if the text is invalid
 */
public record Setting<T>(String key, String defaultValue, Function<String, T> parser) {
  public static Setting<Duration> duration(String key, String defaultValue) {
    return new Setting<>(key, defaultValue, Units::parseDuration);
  }

  public static Setting<Long> bytes(String key, String defaultValue) {
    return new Setting<>(key, defaultValue, Units::parseBytes);
  }

  public static Setting<Integer> count(String key, int defaultValue) {
    return new Setting<>(key, Integer.toString(defaultValue), Setting::parseCount);
  }

  private static int parseCount(String text) {
    if (!text.matches("0*[1-9][0-9]{0,8}")) {
      throw new IllegalArgumentException("'" + text + "' is not a whole number above 0");
    }
    return Integer.parseInt(text);
  }
}
