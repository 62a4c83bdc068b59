package dev.chunkwatch.formats.gaps;

import java.time.LocalDate;
import java.time.Month;
import java.time.ZoneOffset;
import java.util.GregorianCalendar;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Decodes times by the CF conventions, as in "days since 2030-01-01". */
final class Dates {
  private static final int DAY = 86_400;
  private static final double MAX_SECONDS = 1e13;
  private static final Pattern UNITS =
      Pattern.compile(
          "(?i)\\s*([a-z]+?)s? since (\\d{1,4})-(0?[1-9]|1[0-2])-(\\d\\d?)"
              + "(?:[ T]+(\\d\\d?)(?::(\\d\\d?)(?::(\\d\\d?))?)?)?(?!\\d).*");
  private static final Map<String, Double> SECONDS =
      Map.of(
          "day", 86_400.0,
          "hour", 3600.0,
          "minute", 60.0,
          "second", 1.0,
          "millisecond", 1e-3,
          "microsecond", 1e-6,
          "nanosecond", 1e-9);

  private record Day(long year, int month, long day) {}

  private Dates() {}

  /** As precise as steps of {@code spacing} call for; empty if units or calendar are not known. */
  static Optional<String> format(double value, double spacing, String units, String calendar) {
    Matcher since = UNITS.matcher(units);
    Double unit = since.matches() ? SECONDS.get(since.group(1).toLowerCase(Locale.ROOT)) : null;
    if (unit == null || Math.abs(value * unit) > MAX_SECONDS) {
      return Optional.empty();
    }
    long seconds =
        Math.round(value * unit)
            + number(since, 5) * 3600L
            + number(since, 6) * 60L
            + number(since, 7);
    Day origin = new Day(number(since, 2), number(since, 3), number(since, 4));
    return after(origin, Math.floorDiv(seconds, DAY), calendar.toLowerCase(Locale.ROOT))
        .map(day -> text(day, Math.floorMod(seconds, DAY), spacing * unit));
  }

  private static String text(Day day, int second, double spacing) {
    String pattern = "%04d-%02d";
    if (!(spacing >= 28 * DAY)) {
      pattern += "-%02d";
    }
    if (!(spacing >= DAY)) {
      pattern += second % 60 == 0 ? " %02d:%02d" : " %02d:%02d:%02d";
    }
    Object[] parts = {
      day.year(), day.month(), day.day(), second / 3600, second / 60 % 60, second % 60
    };
    return String.format(Locale.ROOT, pattern, parts);
  }

  private static Optional<Day> after(Day origin, long days, String calendar) {
    return switch (calendar) {
      case "", "standard", "gregorian" -> Optional.of(gregorian(origin, days, false));
      case "proleptic_gregorian" -> Optional.of(gregorian(origin, days, true));
      case "noleap", "365_day" -> Optional.of(inEqualYears(origin, days, 365));
      case "all_leap", "366_day" -> Optional.of(inEqualYears(origin, days, 366));
      case "360_day" -> Optional.of(inEqualYears(origin, days, 360));
      default -> Optional.empty();
    };
  }

  /** The standard calendar counts from a Julian date if that is before October 1582. */
  private static Day gregorian(Day origin, long days, boolean proleptic) {
    long first = LocalDate.of((int) origin.year(), origin.month(), 1).toEpochDay();
    if (!proleptic) {
      GregorianCalendar mixed = new GregorianCalendar(TimeZone.getTimeZone(ZoneOffset.UTC));
      mixed.clear();
      mixed.set((int) origin.year(), origin.month() - 1, 1);
      first = Math.floorDiv(mixed.getTimeInMillis(), DAY * 1000L);
    }
    LocalDate date = LocalDate.ofEpochDay(first + origin.day() - 1 + days);
    return new Day(date.getYear(), date.getMonthValue(), date.getDayOfMonth());
  }

  private static Day inEqualYears(Day origin, long days, int year) {
    long total = origin.day() - 1 + days;
    for (int month = 1; month < origin.month(); month++) {
      total += monthLength(month, year);
    }
    int left = Math.floorMod(total, year);
    int month = 1;
    while (left >= monthLength(month, year)) {
      left -= monthLength(month++, year);
    }
    return new Day(origin.year() + Math.floorDiv(total, year), month, left + 1);
  }

  private static int monthLength(int month, int year) {
    return year == 360 ? 30 : Month.of(month).length(year == 366);
  }

  private static int number(Matcher matcher, int group) {
    return matcher.group(group) == null ? 0 : Integer.parseInt(matcher.group(group));
  }
}
