package dev.chunkwatch.console.pages;

import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.console.timeline.TimelineView.Row;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import dev.chunkwatch.streams.replay.story.WriterLane;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Draws a lane for each writer, so that a kill or a missing rank stands out. */
final class LaneChart {
  /** Further lanes are folded away, the least urgent first. */
  private static final int MAX_UNFOLDED = 24;

  private static final int LABEL_Y = 14;
  private static final int LANE_MIDDLE = 13;

  /** From the most urgent to the least, each with the style sheet's class for it. */
  private enum Urgency {
    MISSING("critical"),
    DEAD("critical"),
    STUCK("warning"),
    UNFINISHED(""),
    FINISHED("");

    final String tone;

    Urgency(String tone) {
      this.tone = tone;
    }
  }

  private final TimelineView timeline;
  private final TimeAxis axis;

  LaneChart(TimelineView timeline) {
    this.timeline = timeline;
    axis = new TimeAxis(timeline.start(), timeline.end());
  }

  Html draw() {
    List<Row> all = timeline.lanes().shown();
    List<Row> unfolded =
        all.stream().sorted(Comparator.comparing(LaneChart::urgency)).limit(MAX_UNFOLDED).toList();
    List<Row> folded = all.stream().filter(row -> !unfolded.contains(row)).toList();
    List<String> kinds =
        timeline.alerts().stream().map(TimelineView.Firing::kind).distinct().toList();
    return new View()
        .with("ticks", axis.ticks())
        .with("labelY", LABEL_Y)
        .with("lanes", all.stream().filter(unfolded::contains).map(row -> lane(row, true)))
        .with("foldedLanes", folded.stream().map(row -> lane(row, false)))
        .with("foldedCount", Display.countIfAny(folded.size(), "more writer"))
        .with("omittedCount", Display.countIfAny(timeline.lanes().omitted(), "more writer"))
        .with("unseenRanks", timeline.unseenRanks())
        .with("missingThroughout", bar("missing", axis.start(), axis.end(), 18))
        .with("alertKinds", String.join(", ", kinds))
        .with("alerts", alerts())
        .render("charts/lanes");
  }

  private static Urgency urgency(Row row) {
    if (row.missingSince() != null) {
      return Urgency.MISSING;
    }
    boolean stuck = row.lane().stuck() != null;
    return switch (row.lane().fate()) {
      case KILLED, FAILED, SILENT -> stuck ? Urgency.STUCK : Urgency.DEAD;
      case RUNNING, UNKNOWN -> stuck ? Urgency.STUCK : Urgency.UNFINISHED;
      case FINISHED -> Urgency.FINISHED;
    };
  }

  private View lane(Row row, boolean allMarks) {
    WriterLane lane = row.lane();
    Instant end = Objects.requireNonNullElse(lane.end(), axis.end());
    List<View> bars = new ArrayList<>(List.of(bar("life", lane.start(), end, 4)));
    lane.writing().forEach(span -> bars.add(bar("write", span.start(), span.end(), 14)));
    if (lane.stuck() != null) {
      bars.add(bar("wait", lane.stuck().since(), end, 10));
    }
    if (row.missingSince() != null) {
      bars.add(bar("missing", row.missingSince(), axis.end(), 18));
    }
    List<View> marks = new ArrayList<>();
    for (WriterLane.Mark mark : lane.marks().shown()) {
      if (allMarks || mark.kind() == TimelineEntry.Kind.FAILURE) {
        String title = AlertJson.word(mark.kind()) + " of " + Display.fileName(mark.path());
        marks.add(mark(mark.at(), mark.kind(), title));
      }
    }
    if (lane.fate() == WriterLane.Fate.KILLED || lane.fate() == WriterLane.Fate.FAILED) {
      marks.add(mark(end, TimelineEntry.Kind.FAILURE, lane.ending()));
    }
    return new View()
        .with("tone", urgency(row).tone)
        .with("program", lane.writer().getProgram())
        .with("name", lane.name())
        .with("bars", bars)
        .with("marks", marks)
        .with("hang", partInHang(row))
        .with("ended", lane.end() != null)
        .with("ending", lane.ending());
  }

  /** Says that other ranks wait for this writer, or that it waits for them. Null if neither. */
  private static @Nullable String partInHang(Row row) {
    WriterLane lane = row.lane();
    if (row.missingSince() != null) {
      return "missing" + (lane.lastCall() == null ? "" : ", last in " + lane.lastCall());
    }
    return lane.stuck() == null
        ? null
        : (lane.end() == null ? "waits in " : "waited in ") + lane.stuck().name();
  }

  /** The worst are drawn last, and so on top. */
  private Stream<View> alerts() {
    return timeline.alerts().stream()
        .sorted(Comparator.comparing(TimelineView.Firing::severity))
        .map(
            alert ->
                axis.mark(alert.at())
                    .with("severity", alert.severity())
                    .with("kind", alert.kind()));
  }

  private View bar(String kind, Instant from, Instant to, int height) {
    return axis.mark(from)
        .with("kind", kind)
        .with("width", axis.width(from, to))
        .with("y", LANE_MIDDLE - height / 2)
        .with("height", height);
  }

  private View mark(Instant at, TimelineEntry.Kind kind, String title) {
    boolean cross = kind == TimelineEntry.Kind.FAILURE;
    boolean line = kind == TimelineEntry.Kind.FLUSH;
    return axis.mark(at)
        .with("title", title)
        .with("cross", cross)
        .with("line", line)
        .with("circle", !cross && !line);
  }
}
