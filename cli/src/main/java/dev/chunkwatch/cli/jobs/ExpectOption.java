package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.revalidator.census.CensusTaker;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads {@code GLOB=N} as {@code run} does. */
final class ExpectOption implements ITypeConverter<Expectation> {
  /** The folders before the first wildcard, the rest of the glob, and the count. */
  private static final Pattern FORM = Pattern.compile("([^*?\\[{\\\\]*/)?(.+)=([0-9]{1,9})");

  @Override
  public Expectation convert(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw new TypeConversionException(
          "it needs a pattern and a count, such as 'out/*.nc=1850', not '" + text + "'");
    }
    Path folder = Path.of(parts.group(1) == null ? "." : parts.group(1));
    return new Expectation(
        CensusTaker.globIn(folder, parts.group(2)), Long.parseLong(parts.group(3)));
  }
}
