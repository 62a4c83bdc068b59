package dev.chunkwatch.schemas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeParserTest {
  private final TimeParser times =
      new TimeParser(
          Clock.fixed(Instant.parse("2026-03-02T12:00:00Z"), ZoneId.of("Europe/Berlin")));

  @ParameterizedTest
  @CsvSource({
    "2026-03-01T14:05:06.5Z, 2026-03-01T14:05:06.500Z",
    "2026-03-01T14:05+02:00, 2026-03-01T12:05:00Z",
    "2026-03-01 14:05:06 -0500, 2026-03-01T19:05:06Z",
    "2026-03-01 14:05 UTC, 2026-03-01T14:05:00Z",
    "2026-03-01T14:05, 2026-03-01T13:05:00Z",
    "2026-03-01, 2026-02-28T23:00:00Z",
    "9:30, 2026-03-02T08:30:00Z",
    "Yesterday 22:00, 2026-03-01T21:00:00Z",
    "today, 2026-03-01T23:00:00Z",
    "now, 2026-03-02T12:00:00Z",
    "2h, 2026-03-02T10:00:00Z",
    "-90m, 2026-03-02T10:30:00Z",
    "3 days ago, 2026-02-27T12:00:00Z",
    "@1772452800, 2026-03-02T12:00:00Z"
  })
  void theUsualSpellingsAreTaken(String text, Instant meant) {
    assertThat(times.first("--since", text)).isEqualTo(meant);
  }

  @Test
  void untilADayIncludesThatDay() {
    assertThat(times.last("--until", "2026-03-01")).isEqualTo("2026-03-01T22:59:59.999999999Z");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "soon", "2026-02-30", "25:00", "1772452800", "12:00+99"})
  void anythingElseIsRefused(String text) {
    assertThatThrownBy(() -> times.first("--since", text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageStartingWith("--since: '" + text + "' is not a time");
  }
}
