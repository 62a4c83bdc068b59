package dev.chunkwatch.schemas;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations and sizes as people write and read them. */
public final class Units {
  private static final Pattern CLOCK =
      Pattern.compile("(?:(\\d{1,4})-)?(\\d{1,4}):(\\d\\d):(\\d\\d)");
  private static final Pattern TERM = Pattern.compile("\\G(\\d{1,9}(?:\\.\\d+)?) *([a-z]+) *");
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,15}(?:\\.\\d+)?) *(?:([kmgt])(ib|i|b)?|b)?");
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private Units() {}

  /**
   * Takes {@code 90s}, {@code 1h 30min}, {@code 1.5 hours}, {@code 1-12:00:00} and {@code PT5M}.
   */
  public static Duration parseDuration(String text) {
    Duration duration = durationOf(text.strip().toLowerCase(Locale.ROOT));
    if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException("'" + text + "' is not a duration such as 30s, 5m or 2h");
    }
    return duration;
  }

  /** Takes {@code 4096}, {@code 500MB} (decimal), and {@code 4GiB} or {@code 4G} (binary). */
  public static long parseBytes(String text) {
    Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      throw new IllegalArgumentException("'" + text + "' is not a size such as 500MB or 4GiB");
    }
    int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2)) + 1;
    double base = "b".equals(size.group(3)) ? 1000 : 1024;
    return Math.round(Double.parseDouble(size.group(1)) * Math.pow(base, power));
  }

  /** Such as {@code 640 B} or {@code 20.6 MiB}. */
  public static String bytes(long count) {
    if (count < 1024) {
      return count + " B";
    }
    int power = (63 - Long.numberOfLeadingZeros(count)) / 10;
    double scaled = count / Math.pow(1024, power);
    return String.format(Locale.ROOT, "%.1f %siB", scaled, "KMGTPE".charAt(power - 1));
  }

  /** Such as {@code 45 s}, {@code 12 min} or {@code 3 h 5 min}. */
  public static String duration(Duration duration) {
    long seconds = Math.max(0, Math.round(duration.toMillis() / 1000.0));
    if (seconds < 120) {
      return seconds + " s";
    }
    long minutes = Math.round(seconds / 60.0);
    return minutes < 120 ? minutes + " min" : "%d h %d min".formatted(minutes / 60, minutes % 60);
  }

  /** Such as {@code 1 chunk} or {@code 5,000 chunks}. */
  public static String count(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  /** Returns a negative duration if the text is invalid. */
  private static Duration durationOf(String text) {
    Duration none = Duration.ofMillis(-1);
    Matcher clock = CLOCK.matcher(text);
    if (clock.matches()) {
      return Duration.ofDays(clock.group(1) == null ? 0 : Long.parseLong(clock.group(1)))
          .plusHours(Long.parseLong(clock.group(2)))
          .plusMinutes(Long.parseLong(clock.group(3)))
          .plusSeconds(Long.parseLong(clock.group(4)));
    }
    if (text.startsWith("p")) {
      try {
        return Duration.parse(text);
      } catch (DateTimeParseException e) {
        return none;
      }
    }
    double millis = 0;
    int end = 0;
    for (Matcher term = TERM.matcher(text); term.find(); end = term.end()) {
      millis += Double.parseDouble(term.group(1)) * millisPer(term.group(2));
    }
    boolean whole = text.equals("0") || (end > 0 && end == text.length());
    return whole && !Double.isNaN(millis) ? Duration.ofMillis(Math.round(millis)) : none;
  }

  private static double millisPer(String unit) {
    return switch (unit) {
      case "ms", "msec", "millisecond", "milliseconds" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1e3;
      case "m", "min", "mins", "minute", "minutes" -> 60e3;
      case "h", "hr", "hrs", "hour", "hours" -> 3600e3;
      case "d", "day", "days" -> 86_400e3;
      case "w", "week", "weeks" -> 604_800e3;
      default -> Double.NaN;
    };
  }
}
