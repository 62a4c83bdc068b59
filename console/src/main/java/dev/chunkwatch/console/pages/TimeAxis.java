package dev.chunkwatch.console.pages;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Places times across a chart, as shares of its width, so that it fits any window unscaled. */
record TimeAxis(Instant start, Instant end) {
  private static final int MAX_TICKS = 8;

  /** A mark at the very end must not touch the edge. */
  private static final double USED = 98.5;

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

  private record Tick(String x, String label) {}

  /** From 0 to 100. A time outside the axis is at its edge. */
  double share(Instant time) {
    return USED * Math.max(0, Math.min(1, millis(time) / length()));
  }

  String x(Instant time) {
    return percent(share(time));
  }

  /** Never so narrow that it cannot be seen. */
  String width(Instant from, Instant to) {
    return percent(Math.max(0.25, share(to) - share(from)));
  }

  Stream<Html> gridLines() {
    return ticks()
        .map(tick -> Html.of("<line class='grid' x1='{}' x2='{}' y2='100%'/>", tick.x(), tick.x()));
  }

  Stream<Html> labels(int y) {
    return ticks()
        .map(
            tick ->
                Html.of("<text class='tick' x='{}' y='{}'>{}</text>", tick.x(), y, tick.label()));
  }

  private Stream<Tick> ticks() {
    for (Unit unit : UNITS) {
      for (int multiple : unit.multiples()) {
        long step = unit.millis() * multiple;
        if (length() / step <= MAX_TICKS) {
          return LongStream.iterate(0, time -> time <= length(), time -> time + step)
              .mapToObj(time -> new Tick(x(start.plusMillis(time)), unit.label(time)));
        }
      }
    }
    return Stream.empty();
  }

  private double length() {
    return Math.max(1, millis(end));
  }

  private double millis(Instant time) {
    Duration since = Duration.between(start, time);
    return since.getSeconds() * 1e3 + since.getNano() / 1e6;
  }

  private static String percent(double share) {
    return String.format(Locale.ROOT, "%.2f%%", share);
  }
}
