package dev.chunkwatch.console.pages;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.PageLayout.Section;
import dev.chunkwatch.console.timeline.Loaded;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.queries.advice.NextStep;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Verdicts;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The page of one target: the next command, its unflushed bytes, its verdict and its alerts. */
public final class TargetPage {
  private static final int MAX_ALERTS = 20;

  private TargetPage() {}

  public static Content of(
      TargetRow row, List<Alert> alerts, Loaded<Verdict> loaded, Loaded<TimelineView> history) {
    TargetSummary target = row.target();
    String name = Display.fileName(target.path());
    Verdict verdict = loaded.value();
    NextStep next = NextStep.of(target, alerts, verdict);
    Html body =
        Tables.target(row)
            .with("name", name)
            .with("key", Html.exactText(target.key()))
            .with("tone", tone(row))
            .with("writers", target.writers())
            .with("purpose", next.purpose())
            .with("command", Html.exactText(next.command()))
            .with("unflushed", unflushed(history.value()))
            .with("removed", target.removed())
            .with("whyNoVerdict", whyNoVerdict(target, loaded))
            .with("checked", verdict == null ? null : Display.ago(verdict.getCheckedAt()))
            .with("verdict", verdict == null ? null : VerdictDetails.of(verdict, alerts))
            .with("alerts", AlertCards.LIVE.of(alerts.stream().limit(MAX_ALERTS).toList()))
            .with("timeline", TimelineCard.live(history))
            .render("target");
    return new Content(Section.TARGETS, name, body);
  }

  private static String tone(TargetRow row) {
    return switch (row.condition()) {
      case DAMAGED, SUSPECT -> "critical";
      case INCOMPLETE -> "warning";
      case INTACT -> row.severity() == null ? "good" : "";
      default -> "";
    };
  }

  private static @Nullable View unflushed(@Nullable TimelineView timeline) {
    if (timeline == null || timeline.flushing() == null) {
      return null;
    }
    UnflushedChart chart = new UnflushedChart(timeline.flushing(), timeline);
    return chart.isFlat()
        ? null
        : new View().with("summary", chart.summary()).with("chart", chart.draw());
  }

  private static @Nullable String whyNoVerdict(TargetSummary target, Loaded<Verdict> loaded) {
    if (target.removed()) {
      return "It was deleted or renamed away.";
    } else if (JobId.WITHHELD.equals(target.jobId())) {
      return "Another user's job wrote it last. If you can read it, chunkwatch revalidate gives its verdict.";
    } else if (loaded.value() != null) {
      return null;
    } else if (target.jobId() == null
        && target.refusedJob() != null
        && target.verdict() == Outcome.UNVERIFIED) {
      return "It was not checked: " + Verdicts.denial(target.refusedJob().user(), target.path());
    } else if (target.verdict() != null) {
      return Display.pending(loaded, "findings and chunk maps");
    }
    return target.writers() > 0
        ? "It is checked once its writers have finished."
        : "It has not been checked since it last changed.";
  }
}
