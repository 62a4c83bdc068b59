package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.card;

import dev.chunkwatch.console.timeline.Loaded;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;

/** The cards that come from a replay, and what stands in for them until it is there. */
final class HistoryCards {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("MM-dd HH:mm:ss.SSS").withZone(ZoneOffset.UTC);

  private HistoryCards() {}

  static Html timeline(Loaded<TimelineView> loaded) {
    TimelineView timeline = loaded.value();
    if (timeline == null) {
      return card("timeline", "Timeline", pending(loaded, "history"));
    }
    return timeline(
        timeline,
        Html.of(
            "{}<details class='story'><summary>The story in words</summary>{}</details>",
            Parts.note("This may be out of date: " + loaded.problem() + ".")
                .onlyIf(loaded.problem() != null),
            happenings(timeline)));
  }

  static Html timeline(TimelineView timeline, Html below) {
    return card(
        "timeline",
        "Timeline",
        Html.of("<span class='faint'>from {}</span>", Parts.date(timeline.start())),
        Html.of(
            "{}{}{}",
            timeline.notes().stream().map(note -> Html.of("<p class='banner mild'>{}</p>", note)),
            timeline.lanes().total() == 0
                ? Parts.empty("No writer is known to have worked on a target.")
                : new LaneChart(timeline).draw(),
            below));
  }

  static Html unflushed(Loaded<TimelineView> loaded) {
    TimelineView timeline = loaded.value();
    if (timeline == null || timeline.flushing() == null) {
      return Html.NONE;
    }
    UnflushedChart picture =
        new UnflushedChart(timeline.flushing(), new TimeAxis(timeline.start(), timeline.end()));
    return card(
            "unflushed",
            "Unflushed bytes",
            Html.of("<span class='faint'>{}</span>", picture.summary()),
            picture.draw())
        .onlyIf(!picture.isFlat());
  }

  static Html happenings(TimelineView timeline) {
    long omitted = timeline.happenings().omitted();
    return Html.of(
        "{}{}",
        Parts.table(
            Html.of("<th>Time (UTC)<th>What happened"),
            timeline.happenings().shown().stream().map(HistoryCards::happening)),
        Parts.note(Units.count(omitted, "similar line") + " left out.").onlyIf(omitted > 0));
  }

  static Html pending(Loaded<?> loaded, String what) {
    return Parts.empty(
        loaded.problem() == null
            ? "Reading the " + what + "…"
            : "The %s could not be read: %s.".formatted(what, loaded.problem()));
  }

  private static Html happening(TimelineEntry happening) {
    return Html.of(
        "<tr class='{}'><td class='when'>{}<td>{}",
        happening.trouble() ? "trouble" : "",
        TIME.format(happening.at()),
        happening.text());
  }
}
