package dev.chunkwatch.console.pages;

import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.console.timeline.TimelineView.Flushing;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.replay.story.TargetStory.Loss;
import dev.chunkwatch.streams.replay.story.TargetStory.Point;
import java.util.Locale;
import java.util.stream.IntStream;

/** Draws a target's unflushed bytes over time, with a mark at each flush and at each loss. */
final class UnflushedChart {
  private static final int LEVELS = 4;
  private static final int LABEL_Y = 152;

  private final Flushing flushing;
  private final TimeAxis axis;
  private final long peak;

  /** The bytes between two grid lines. It is a power of two, so that their labels are round. */
  private final long step;

  UnflushedChart(Flushing flushing, TimelineView timeline) {
    this.flushing = flushing;
    axis = new TimeAxis(timeline.start(), timeline.end());
    peak = flushing.unflushed().stream().mapToLong(Point::bytes).max().orElse(0);
    step = Long.highestOneBit(Math.max(1, peak / LEVELS)) * 2;
  }

  /** Whether nothing was ever unflushed, as in a Zarr store. */
  boolean isFlat() {
    return peak == 0;
  }

  String summary() {
    long flushes = flushing.flushes().total();
    return "at most %s; %s"
        .formatted(
            Units.bytes(peak),
            flushes == 0 ? "never flushed" : "flushed " + Units.count(flushes, "time"));
  }

  Html draw() {
    return new View()
        .with("summary", summary())
        .with("ticks", axis.ticks())
        .with("labelY", LABEL_Y)
        .with("levels", IntStream.rangeClosed(0, levels()).mapToObj(this::level))
        .with("curve", curve())
        .with("flushes", flushing.flushes().shown().stream().map(axis::mark))
        .with("losses", flushing.losses().stream().filter(loss -> loss.bytes() > 0).map(this::loss))
        .render("charts/unflushed");
  }

  private int levels() {
    return (int) (peak / step + 1);
  }

  private View level(int level) {
    return new View()
        .with("y", format(y(level * step)))
        .with("label", Units.bytes(level * step).replace(".0", ""));
  }

  /** An SVG path in steps: each point holds until the next, and the last one until the end. */
  private String curve() {
    StringBuilder path = new StringBuilder("M0 100");
    for (Point point : flushing.unflushed()) {
      path.append('H').append(format(axis.percentAt(point.at())));
      path.append('V').append(format(y(point.bytes())));
    }
    return path.append('H').append(format(axis.percentAt(axis.end()))).toString();
  }

  private View loss(Loss loss) {
    return axis.mark(loss.at())
        .with("anchor", axis.percentAt(loss.at()) > 40 ? "end" : "start")
        .with("why", loss.why())
        .with("suspected", loss.feared())
        .with("bytes", Units.bytes(loss.bytes()));
  }

  private double y(long bytes) {
    return 100 - 100.0 * bytes / step / levels();
  }

  private static String format(double number) {
    return String.format(Locale.ROOT, "%.2f", number);
  }
}
