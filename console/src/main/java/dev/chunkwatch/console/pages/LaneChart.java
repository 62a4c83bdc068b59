package dev.chunkwatch.console.pages;

import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.console.timeline.TimelineView.Row;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import dev.chunkwatch.streams.replay.story.WriterLane;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/** A lane for each writer, on which a kill or a missing rank stands out. */
final class LaneChart {
  /** More lanes are folded away, the uneventful ones first. */
  private static final int MAX_IN_VIEW = 24;

  private static final Html LEGEND =
      Html.of(
          """
          <p class='legend'><span><i class='life'></i>alive</span><span><i class='write'></i>writing</span>\
          <span><i class='open'></i>open, close</span><span><i class='flush'></i>flush</span>\
          <span><i class='wait'></i>waiting for other ranks</span><span><i class='missing'></i>waited for</span>\
          <span><b>✕</b> killed or failed</span></p>
          """);

  private final TimelineView timeline;
  private final TimeAxis axis;

  LaneChart(TimelineView timeline) {
    this.timeline = timeline;
    axis = new TimeAxis(timeline.start(), timeline.end());
  }

  Html draw() {
    List<Row> all = timeline.lanes().shown();
    List<Row> inView =
        all.stream().sorted(Comparator.comparing(LaneChart::calm)).limit(MAX_IN_VIEW).toList();
    return Html.of(
        """
        <div class='scroll'><div class='lanes'>\
        <div class='lane'><span></span><svg height='22' aria-hidden='true'>{}</svg></div>{}{}{}{}</div></div>{}{}
        """,
        axis.labels(14),
        all.stream().filter(inView::contains).map(row -> lane(row, true)),
        timeline.unseenRanks().stream().map(this::unseen),
        alerts().onlyIf(!timeline.alerts().isEmpty()),
        Html.of(
                "<details><summary>{}</summary>{}</details>",
                Units.count(all.size() - inView.size(), "more writer"),
                all.stream().filter(row -> !inView.contains(row)).map(row -> lane(row, false)))
            .onlyIf(all.size() > inView.size()),
        LEGEND,
        Parts.note(
                Units.count(timeline.lanes().omitted(), "more writer") + " like these not drawn.")
            .onlyIf(timeline.lanes().omitted() > 0));
  }

  /** Lower for a lane that matters more. */
  private static int calm(Row row) {
    if (row.missingSince() != null) {
      return 0;
    }
    return switch (row.lane().fate()) {
      case KILLED, FAILED, SILENT -> row.lane().stuck() == null ? 1 : 2;
      case RUNNING, UNKNOWN -> row.lane().stuck() == null ? 3 : 2;
      case FINISHED -> 4;
    };
  }

  private Html lane(Row row, boolean inDetail) {
    WriterLane lane = row.lane();
    Instant end = Objects.requireNonNullElse(lane.end(), axis.end());
    Instant missing = row.missingSince();
    WriterLane.Call stuck = lane.stuck();
    boolean died = lane.fate() == WriterLane.Fate.KILLED || lane.fate() == WriterLane.Fate.FAILED;
    String tone =
        switch (calm(row)) {
          case 0, 1 -> "critical";
          case 2 -> "warning";
          default -> "";
        };
    return Html.of(
        """
        <div class='lane {}'><span title='{}'>{}</span><svg height='26' aria-hidden='true'>\
        {}{}{}{}{}{}{}</svg><span class='fate'>{}</span></div>
        """,
        tone,
        lane.writer().getProgram(),
        lane.name(),
        axis.gridLines(),
        bar("life", lane.start(), end, 4),
        lane.writing().stream().map(span -> bar("write", span.start(), span.end(), 14)),
        stuck == null ? Html.NONE : bar("wait", stuck.since(), end, 10),
        missing == null ? Html.NONE : bar("missing", missing, axis.end(), 18),
        lane.marks().shown().stream()
            .filter(mark -> inDetail || mark.kind() == TimelineEntry.Kind.FAILURE)
            .map(this::mark),
        cross(end, lane.ending()).onlyIf(died),
        fate(row));
  }

  private static Html fate(Row row) {
    WriterLane lane = row.lane();
    WriterLane.Call stuck = lane.stuck();
    Html ending = Html.of("<small>{}</small>", lane.ending()).onlyIf(lane.end() != null);
    if (row.missingSince() != null) {
      String where = lane.lastCall() == null ? "" : ", last in " + lane.lastCall();
      return Html.of("missing{}{}", where, ending);
    } else if (stuck != null) {
      return Html.of("{} in {}{}", lane.end() == null ? "waits" : "waited", stuck.name(), ending);
    }
    return Html.of("{}", lane.ending());
  }

  private Html unseen(int rank) {
    return Html.of(
        """
        <div class='lane critical'><span>rank {}</span><svg height='26' aria-hidden='true'>{}{}</svg>\
        <span class='fate'>missing, and never heard of</span></div>
        """,
        rank,
        axis.gridLines(),
        bar("missing", axis.start(), axis.end(), 18));
  }

  private Html alerts() {
    return Html.of(
        """
        <div class='lane firings'><span>alerts</span><svg height='26' aria-hidden='true'>{}{}</svg>\
        <span class='fate'>{}</span></div>
        """,
        axis.gridLines(),
        timeline.alerts().stream()
            .sorted(Comparator.comparing(TimelineView.Firing::severity))
            .map(
                firing ->
                    Html.of(
                        "<svg x='{}' y='13' class='firing {}'><path d='M0-7 7 6H-7z'><title>{}, {}</title></path></svg>",
                        axis.x(firing.at()),
                        AlertJson.word(firing.severity()),
                        firing.kind(),
                        Parts.date(firing.at()))),
        String.join(
            ", ", timeline.alerts().stream().map(TimelineView.Firing::kind).distinct().toList()));
  }

  private Html bar(String kind, Instant from, Instant to, int height) {
    return Html.of(
        "<rect class='{}' x='{}' width='{}' y='{}' height='{}' rx='2'/>",
        kind,
        axis.x(from),
        axis.width(from, to),
        13 - height / 2,
        height);
  }

  private Html mark(WriterLane.Mark mark) {
    String x = axis.x(mark.at());
    String what = AlertJson.word(mark.kind()) + " of " + Parts.fileName(mark.path());
    return switch (mark.kind()) {
      case FAILURE -> cross(mark.at(), what);
      case FLUSH ->
          Html.of(
              "<line class='flush' x1='{}' x2='{}' y1='2' y2='24'><title>{}</title></line>",
              x,
              x,
              what);
      default ->
          Html.of(
              "<circle class='open' cx='{}' cy='13' r='3.5'><title>{}</title></circle>", x, what);
    };
  }

  private Html cross(Instant at, String what) {
    return Html.of(
        "<svg x='{}' y='13'><path class='cross' d='M-6-6 6 6M6-6-6 6'><title>{}</title></path></svg>",
        axis.x(at),
        what);
  }
}
