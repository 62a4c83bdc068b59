package dev.chunkwatch.formats.gaps;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DatesTest {
  @Test
  void decodesEachCalendarAsPreciselyAsTheStepsCallFor() {
    String days = "days since 2032-01-01";

    assertThat(Dates.format(59, 1, days, "")).contains("2032-02-29");
    assertThat(Dates.format(59, 1, days, "noleap")).contains("2032-03-01");
    assertThat(Dates.format(59, 1, days, "360_day")).contains("2032-02-30");
    assertThat(Dates.format(-1, 30, days, "all_leap")).contains("2031-12");
    assertThat(Dates.format(30, 6, "hours since 2032-01-01T06:00:00Z", "proleptic_gregorian"))
        .contains("2032-01-02 12:00");
    assertThat(Dates.format(17_067_072, 24, "hours since 1-1-1 00:00:0.0", "standard"))
        .contains("1948-01-01");
  }

  @Test
  void leavesOtherUnitsAlone() {
    assertThat(Dates.format(3, 1, "metres", "")).isEmpty();
    assertThat(Dates.format(3, 1, "months since 2030-01-01", "")).isEmpty();
    assertThat(Dates.format(3, 1, "days since 2030-01-01", "martian")).isEmpty();
  }
}
