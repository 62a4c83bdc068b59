package dev.chunkwatch.console.pages;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/** Places times across a chart in percent of its width, so that it fits any window unscaled. */
record TimeAxis(Instant start, Instant end) {
  private static final int MAX_TICKS = 8;

  /** Less than 100, so that a mark at the very end does not touch the edge. */
  private static final double USED_PERCENT = 98.5;

  private static final List<Unit> UNITS =
      List.of(
          new Unit("ms", 1, List.of(1, 2, 5, 10, 20, 50)),
          new Unit("s", 100, List.of(1, 2, 5, 10, 20, 50, 100, 150, 300)),
          new Unit("min", 60_000, List.of(1, 2, 5, 10, 15, 30)),
          new Unit("h", 3_600_000, List.of(1, 2, 3, 6, 12)),
          new Unit("d", 86_400_000, List.of(1, 2, 7, 14, 30, 100, 1000)));

  /** Ticks are one of the multiples of {@code millis} apart. */
  private record Unit(String name, long millis, List<Integer> multiples) {
    String label(long time) {
      BigDecimal count =
          name.equals("s") ? BigDecimal.valueOf(time, 3) : BigDecimal.valueOf(time / millis);
      return count.stripTrailingZeros().toPlainString() + " " + name;
    }
  }

  /** A time outside the axis is placed at its edge. */
  double percentAt(Instant time) {
    return USED_PERCENT * Math.max(0, Math.min(1, millis(time) / length()));
  }

  /** Starts the view of something that is drawn at a time, with its {@code x} and {@code date}. */
  View mark(Instant time) {
    return new View().with("x", format(percentAt(time))).with("date", Display.date(time));
  }

  /** At least wide enough to be seen. */
  String width(Instant from, Instant to) {
    return format(Math.max(0.25, percentAt(to) - percentAt(from)));
  }

  /** A mark with a {@code label} at each of a few round times since the start. */
  List<View> ticks() {
    for (Unit unit : UNITS) {
      for (int multiple : unit.multiples()) {
        long step = unit.millis() * multiple;
        if (length() / step <= MAX_TICKS) {
          return LongStream.iterate(0, time -> time <= length(), time -> time + step)
              .mapToObj(time -> mark(start.plusMillis(time)).with("label", unit.label(time)))
              .toList();
        }
      }
    }
    return List.of();
  }

  private double length() {
    return Math.max(1, millis(end));
  }

  private double millis(Instant time) {
    Duration since = Duration.between(start, time);
    return since.getSeconds() * 1e3 + since.getNano() / 1e6;
  }

  private static String format(double percent) {
    return String.format(Locale.ROOT, "%.2f%%", percent);
  }
}
