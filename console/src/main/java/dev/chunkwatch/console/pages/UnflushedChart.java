package dev.chunkwatch.console.pages;

import dev.chunkwatch.console.timeline.TimelineView.Flushing;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.replay.story.TargetStory.Loss;
import dev.chunkwatch.streams.replay.story.TargetStory.Point;
import java.util.Locale;
import java.util.stream.IntStream;

/** A target's unflushed bytes over time, with a mark at each flush and at each loss. */
final class UnflushedChart {
  private static final int HEIGHT = 130;
  private static final int LEVELS = 4;

  private final Flushing flushing;
  private final TimeAxis axis;
  private final long peak;

  /** Between two grid lines: a power of two, so that their labels are round. */
  private final long step;

  UnflushedChart(Flushing flushing, TimeAxis axis) {
    this.flushing = flushing;
    this.axis = axis;
    peak = flushing.unflushed().stream().mapToLong(Point::bytes).max().orElse(0);
    step = Long.highestOneBit(Math.max(1, peak / LEVELS)) * 2;
  }

  /** Nothing was ever unflushed, as in a Zarr store. */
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
    String line = line();
    return Html.of(
        """
        <div class='chart'><svg height='{}' role='img' aria-label='Unflushed bytes over time: {}'>{}{}\
        <svg viewBox='0 0 100 100' preserveAspectRatio='none'><path class='area' d='{}V100z'/>\
        <path class='curve' d='{}'/></svg>{}{}{}</svg></div>\
        <p class='legend'><span><i class='write'></i>written, and not yet reachable</span>\
        <span><i class='flush'></i>flush</span></p>
        """,
        HEIGHT,
        summary(),
        axis.gridLines(),
        IntStream.rangeClosed(0, levels()).mapToObj(this::level),
        line,
        line,
        flushing.flushes().shown().stream()
            .map(
                at ->
                    Html.of(
                        "<line class='flush' x1='{}' x2='{}' y1='{}' y2='{}'><title>flush, {}</title></line>",
                        axis.x(at),
                        axis.x(at),
                        HEIGHT - 6,
                        HEIGHT + 7,
                        Parts.date(at))),
        flushing.losses().stream().filter(loss -> loss.bytes() > 0).map(this::loss),
        axis.labels(HEIGHT + 22));
  }

  private int levels() {
    return (int) (peak / step + 1);
  }

  private Html level(int level) {
    String y = format(y(level * step)) + "%";
    return Html.of(
        "<line class='grid' x2='100%' y1='{}' y2='{}'/><text class='level' x='-8' y='{}'>{}</text>",
        y, y, y, Units.bytes(level * step).replace(".0", ""));
  }

  /** Each point holds until the next, and the last one to the end. */
  private String line() {
    StringBuilder path = new StringBuilder("M0 100");
    for (Point point : flushing.unflushed()) {
      path.append('H').append(format(axis.share(point.at())));
      path.append('V').append(format(y(point.bytes())));
    }
    return path.append('H').append(format(axis.share(axis.end()))).toString();
  }

  private Html loss(Loss loss) {
    String x = axis.x(loss.at());
    return Html.of(
        """
        <line class='loss' x1='{}' x2='{}' y1='-14' y2='100%'><title>{}</title></line>\
        <text class='loss' x='{}' y='-5' text-anchor='{}'>&nbsp; {} &nbsp;</text>
        """,
        x,
        x,
        loss.why(),
        x,
        axis.share(loss.at()) > 40 ? "end" : "start",
        (loss.feared() ? "node silent, %s not flushed" : "writer gone, %s never flushed")
            .formatted(Units.bytes(loss.bytes())));
  }

  private double y(long bytes) {
    return 100 - 100.0 * bytes / step / levels();
  }

  private static String format(double number) {
    return String.format(Locale.ROOT, "%.2f", number);
  }
}
