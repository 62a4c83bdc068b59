package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import java.util.regex.Pattern;

/** What the names in a file say about its arrays. */
final class NameHints {
  private static final Pattern TIME =
      Pattern.compile("(?i).*time.*|t|(step|frame|date|hour|day|month|year|record|iteration)s?");

  private static final Pattern INTERMITTENT =
      Pattern.compile(
          "(?i)precip|prcp|(?<![a-z])(rain|ice|sun|(pr|tp|rsds|ssrd|swdown|ghi|dni|dhi|gpp|swe)"
              + "(?![a-z]))|shower|snow|irradiance|photosynth"
              + "|hail|runoff|melt|shortwave|solar|lightning|fire|accum|mask|flag|label");

  /** Such as the temperature of snow, which is never zero. */
  private static final Pattern STATE = Pattern.compile("(?i)temperature|(?<![a-z])temp(?![a-z])");

  private static final Pattern VERTICAL =
      Pattern.compile("(?i).*(depth|height|altitude|pressure|layer|level).*|[a-z]?lev|z(_?[a-z])?");

  private static final Pattern COMPANION = Pattern.compile("(?i).+_(adjusted|qc|error)");

  private NameHints() {}

  static boolean isTime(String dimension) {
    return TIME.matcher(dimension).matches();
  }

  static boolean isVertical(String dimension) {
    return VERTICAL.matcher(dimension).matches();
  }

  /** Whether an array annotates another, and may stay empty until that has been reviewed. */
  static boolean isCompanion(Field field) {
    return COMPANION.matcher(field.shortName()).matches();
  }

  /** Whether an array holds a quantity that is often zero everywhere, such as rain or sunshine. */
  static boolean isIntermittent(Field field) {
    String words =
        String.join(" ", field.shortName(), field.text("standard_name"), field.text("long_name"));
    return INTERMITTENT.matcher(words).find() && !STATE.matcher(words).find();
  }
}
