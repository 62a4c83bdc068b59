package dev.chunkwatch.cli.replay;

import static dev.chunkwatch.cli.terminal.Terminal.escape;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.cli.jobs.AlertPrinter;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.replay.story.AlertComparison;
import dev.chunkwatch.streams.replay.story.AlertComparison.Difference;
import dev.chunkwatch.streams.replay.story.AlertComparison.Firing;
import dev.chunkwatch.streams.replay.story.Excerpt;
import dev.chunkwatch.streams.replay.story.Story;
import dev.chunkwatch.streams.replay.story.TargetStory;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import java.time.Duration;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/** Prints a story on a terminal. */
final class StoryPrinter {
  private static final int MAX_LISTED = 20;

  private final Terminal out;
  private final DateTimeFormatter day;
  private final DateTimeFormatter clock;
  private final DateTimeFormatter moment;

  StoryPrinter(Terminal out, ZoneId zone) {
    this.out = out;
    day = DateTimeFormatter.ofPattern("uuuu-MM-dd zzz", Locale.ROOT).withZone(zone);
    clock = DateTimeFormatter.ofPattern("HH:mm:ss.SSS", Locale.ROOT).withZone(zone);
    moment = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT).withZone(zone);
  }

  void print(Story story) {
    out.line(
        out.styled(Style.BOLD, "Replay of " + escape(story.selection().subject()))
            + ": %s, %s, %s"
                .formatted(
                    Units.count(story.lanes().total(), "writer"),
                    Units.count(story.targets().total(), "target"),
                    Units.count(story.alerts().size(), "alert")));
    story.notes().forEach(note -> out.line(out.styled(Style.YELLOW, escape(note))));
    timeline(story.timeline());
    targets(story.targets());
    if (!story.alerts().isEmpty()) {
      heading("Alerts");
      new AlertPrinter(out).printGrouped(story.alerts());
    }
    if (story.comparison() != null) {
      comparison(story.comparison(), story.alerts().isEmpty());
    }
  }

  private void timeline(Excerpt<TimelineEntry> entries) {
    if (entries.total() == 0) {
      out.line("Nothing happened in this time.");
    }
    String today = "";
    for (TimelineEntry entry : entries.shown()) {
      if (!today.equals(day.format(entry.at()))) {
        today = day.format(entry.at());
        heading(today);
      }
      String text = escape(entry.text());
      out.line(
          out.styled(Style.FAINT, "  " + clock.format(entry.at()))
              + (entry.trouble() ? " ! " + out.styled(Style.RED, text) : "   " + text));
    }
    leftOut(entries.omitted(), "--path, --since and --until narrow the story");
  }

  /** Prints the targets, those with a loss or a bad verdict first. */
  private void targets(Excerpt<TargetStory> targets) {
    if (targets.total() == 0) {
      return;
    }
    heading("Targets");
    List<TargetStory> shown =
        targets.shown().stream()
            .sorted(Comparator.comparing(TargetStory::isHealthy))
            .limit(MAX_LISTED)
            .toList();
    for (TargetStory target : shown) {
      String host = target.key().host() == null ? "" : " on " + target.key().host();
      out.line("  " + out.styled(Style.BOLD, escape(target.key().path())) + escape(host));
      out.line("    " + facts(target));
      for (TargetStory.Loss loss : target.losses().shown()) {
        String heading = loss.feared() ? "Feared lost:" : "Lost:";
        out.line("    " + out.styled(Style.RED, heading) + " " + escape(loss.why()));
      }
    }
    leftOut(targets.total() - shown.size(), "--path shows any of them");
  }

  private static String facts(TargetStory target) {
    Verdict verdict = target.verdict();
    String state = verdict == null ? "no verdict" : AlertJson.word(verdict.getOutcome());
    String work =
        target.writers() == 0
            ? "not opened to write"
            : "%s stored by %s"
                .formatted(
                    Units.bytes(target.bytesWritten()), Units.count(target.writers(), "writer"));
    return (target.removed() ? "gone from this path" : state) + "; " + work;
  }

  private void comparison(AlertComparison comparison, boolean needsBlankLine) {
    if (needsBlankLine) {
      out.line("");
    }
    List<String> changes = new ArrayList<>();
    for (AlertComparison.Change change : comparison.settings()) {
      String recorded = change.recorded() == null ? "" : " in place of " + change.recorded();
      changes.add(change.key() + "=" + change.tried() + recorded);
    }
    out.line(out.styled(Style.BOLD, escape("With " + String.join(", ", changes))));
    List<Difference> differences = comparison.differences();
    differences.stream().limit(MAX_LISTED).forEach(d -> out.line("  " + escape(describe(d))));
    leftOut(Math.max(0, differences.size() - MAX_LISTED), "--json lists every alert");
    out.line(
        "  Nothing %swould have changed by %s, where the history ends."
            .formatted(differences.isEmpty() ? "" : "else ", moment.format(comparison.until())));
  }

  private String describe(Difference difference) {
    String alert =
        difference.kind() + (difference.path() == null ? "" : " on " + difference.path());
    Firing recorded = difference.recorded();
    Firing tried = difference.tried();
    if (tried == null) {
      return "%s would not have fired; it did %s."
          .formatted(alert, describe(Objects.requireNonNull(recorded)));
    } else if (recorded == null) {
      return "%s would have fired %s; it never did.".formatted(alert, describe(tried));
    }
    Duration lead = Duration.between(tried.first(), recorded.first());
    String shift =
        lead.abs().toSeconds() == 0
            ? ""
            : ", %s %s"
                .formatted(Units.duration(lead.abs()), lead.isNegative() ? "later" : "sooner");
    return "%s would have fired %s%s; it did %s."
        .formatted(alert, describe(tried), shift, describe(recorded));
  }

  private String describe(Firing firing) {
    String times = firing.count() == 1 ? "" : Units.count(firing.count(), "time") + ", first ";
    return "%sat %s, as %s"
        .formatted(times, moment.format(firing.first()), AlertJson.word(firing.severity()));
  }

  private void heading(String text) {
    out.line("");
    out.line(out.styled(Style.BOLD, text));
  }

  private void leftOut(long count, String hint) {
    if (count > 0) {
      String line = String.format(Locale.ROOT, "  %,d more are left out; %s.", count, hint);
      out.line(out.styled(Style.FAINT, line));
    }
  }
}
