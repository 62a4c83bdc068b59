package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import java.util.regex.Pattern;

/** What the names in a file say about its arrays. */
final class NameHints {
  private static final Pattern TIME =
      Pattern.compile("(?i).*time.*|t|(step|frame|date|hour|day|month|year|record|iteration)s?");

  private static final Pattern INTERMITTENT =
      Pattern.compile(
          "(?i)precip|prcp|(?<![a-z])(rain|ice|sun|(pr|tp|rsds|ssrd|swdown)(?![a-z]))|shower|snow"
              + "|hail|runoff|melt|shortwave|solar|lightning|fire|accum|mask|flag|label");

  private NameHints() {}

  static boolean isTime(String dimension) {
    return TIME.matcher(dimension).matches();
  }

  /** Whether an array holds a quantity that is often zero everywhere, such as rain or sunshine. */
  static boolean isIntermittent(Field field) {
    String words =
        String.join(" ", field.shortName(), field.text("standard_name"), field.text("long_name"));
    return INTERMITTENT.matcher(words).find();
  }
}
