package dev.chunkwatch.schemas;

import java.time.Clock;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Parses dates, times and ages. A time without a zone is in the clock's zone. Any other text throws
 * {@link IllegalArgumentException}, which names the flag.
 */
public record TimeParser(Clock clock) {
  private static final Pattern DAY = Pattern.compile("\\d{4}-\\d\\d-\\d\\d|today|yesterday");
  private static final Pattern DAY_AND_TIME =
      Pattern.compile(
          "(?:(%s)[t ] *)?(\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?) *(z|utc|[+-]\\d\\d(?::?\\d\\d)?)?"
              .formatted(DAY));

  /** Parses the start of a period: a date alone means the start of that day. */
  public Instant first(String flag, String text) {
    return parse(flag, text, LocalTime.MIN);
  }

  /** Parses the end of a period: a date alone means the end of that day. */
  public Instant last(String flag, String text) {
    return parse(flag, text, LocalTime.MAX);
  }

  private Instant parse(String flag, String given, LocalTime ofWholeDay) {
    String text = given.strip().toLowerCase(Locale.ROOT);
    try {
      Matcher parts = DAY_AND_TIME.matcher(text);
      if (parts.matches()) {
        ZoneId zone = zone(parts.group(3));
        LocalTime time = LocalTime.parse(parts.group(2).replaceFirst("^\\d:", "0$0"));
        return day(parts.group(1), zone).atTime(time).atZone(zone).toInstant();
      } else if (DAY.matcher(text).matches()) {
        return day(text, clock.getZone()).atTime(ofWholeDay).atZone(clock.getZone()).toInstant();
      } else if (text.matches("@\\d{1,11}")) {
        return Instant.ofEpochSecond(Long.parseLong(text.substring(1)));
      }
      String age = text.equals("now") ? "0" : text.replaceAll("^-| *ago$", "");
      return clock.instant().minus(Units.parseDuration(age));
    } catch (DateTimeException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "%s: '%s' is not a time such as 2026-03-01T14:05Z, '2026-03-01 14:05', yesterday or 2h"
              .formatted(flag, given),
          e);
    }
  }

  private ZoneId zone(@Nullable String text) {
    return text == null ? clock.getZone() : ZoneId.of(text.toUpperCase(Locale.ROOT));
  }

  private LocalDate day(@Nullable String text, ZoneId zone) {
    LocalDate today = LocalDate.now(clock.withZone(zone));
    if (text == null || text.equals("today")) {
      return today;
    }
    return text.equals("yesterday") ? today.minusDays(1) : LocalDate.parse(text);
  }
}
