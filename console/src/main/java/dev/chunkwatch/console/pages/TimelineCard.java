package dev.chunkwatch.console.pages;

import dev.chunkwatch.console.timeline.Loaded;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;

/** The card that shows a replay: the writers' lanes, and the same story in words. */
final class TimelineCard {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("MM-dd HH:mm:ss.SSS").withZone(ZoneOffset.UTC);

  private TimelineCard() {}

  /** For the console. Until the replay has finished, the card says so. */
  static Html live(Loaded<TimelineView> loaded) {
    return new View()
        .with("live", true)
        .with("timeline", loaded.value() == null ? null : view(loaded.value()))
        .with("pending", Display.pending(loaded, "history"))
        .with("problem", loaded.problem())
        .render("parts/timeline");
  }

  /** For the post-mortem page, which shows the {@link #entries} in a card of their own. */
  static Html exported(TimelineView timeline) {
    return new View().with("live", false).with("timeline", view(timeline)).render("parts/timeline");
  }

  static Html entries(TimelineView timeline) {
    return entriesView(timeline).render("parts/timeline-entries");
  }

  private static View view(TimelineView timeline) {
    return entriesView(timeline)
        .with("start", Display.date(timeline.start()))
        .with("notes", timeline.notes())
        .with("lanes", timeline.lanes().total() == 0 ? null : new LaneChart(timeline).draw());
  }

  private static View entriesView(TimelineView timeline) {
    return new View()
        .with("entries", timeline.happenings().shown().stream().map(TimelineCard::entry))
        .with("moreEntries", Display.countIfAny(timeline.happenings().omitted(), "similar line"));
  }

  private static View entry(TimelineEntry entry) {
    return new View()
        .with("trouble", entry.trouble())
        .with("at", TIME.format(entry.at()))
        .with("text", entry.text());
  }
}
