package dev.chunkwatch.cli.config;

import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a duration on the command line as it is read in a setting. */
public final class DurationOption implements ITypeConverter<Duration> {
  private static final Pattern NUMBER = Pattern.compile("[0-9.]+");

  /** A bare number means seconds, as in timeout(1). */
  @Override
  public Duration convert(String text) {
    return parse(NUMBER.matcher(text).matches() ? text + "s" : text);
  }

  /** For a flag where a bare number could as well mean hours or days. */
  public static final class WithUnit implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      if (NUMBER.matcher(text).matches()) {
        throw new TypeConversionException(
            "'%1$s' needs a unit, such as %1$sm, %1$sh or %1$sd".formatted(text));
      }
      return parse(text);
    }
  }

  private static Duration parse(String text) {
    try {
      return Units.parseDuration(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
