package dev.chunkwatch.cli.config;

import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a duration on the command line as it is read in a setting. */
public final class DurationOption implements ITypeConverter<Duration> {
  @Override
  public Duration convert(String text) {
    try {
      // A bare number means seconds, as in timeout(1).
      return Units.parseDuration(text.matches("[0-9.]+") ? text + "s" : text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
