package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.card;
import static dev.chunkwatch.console.pages.Parts.empty;
import static dev.chunkwatch.console.pages.Parts.tile;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.PageLayout.Section;
import dev.chunkwatch.console.timeline.Loaded;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.queries.advice.NextStep;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import java.util.List;

/** One target: what to do next, its alerts, its unflushed bytes, and its verdict with the maps. */
public final class TargetPage {
  private static final int MAX_ALERTS = 20;

  private TargetPage() {}

  public static Content of(
      TargetRow row, List<Alert> alerts, Loaded<Verdict> verdict, Loaded<TimelineView> history) {
    TargetSummary target = row.target();
    NextStep next = NextStep.of(target, alerts, verdict.value());
    Html figures =
        Parts.tiles(
            tile(
                "State",
                AlertJson.word(target.state()),
                Html.of("updated {}", Parts.ago(target.updatedAt())),
                switch (target.state()) {
                  case DAMAGED -> "critical";
                  case INCOMPLETE -> "warning";
                  case INTACT -> row.severity() == null ? "good" : "";
                  default -> "";
                }),
            tile("Writers", target.writers(), "have it open", ""),
            tile("Bytes written", Units.bytes(target.bytesWritten()), "since it was created", ""),
            Parts.riskTile(row.bytesAtRisk()));
    Html body =
        Html.of(
            """
            <p class='crumbs'><a href='/targets'>Targets</a>{}</p>
            <div class='title'><h1>{}</h1>{}</div><p class='subject'>{}<span class='faint'>{}</span></p>
            {}{}{}{}{}{}
            """,
            Html.of(" · last written by {}", Parts.jobLink(target.jobId()))
                .onlyIf(target.job() != null),
            Parts.fileName(target.path()),
            row.severity() == null ? Html.NONE : Parts.badge(row.severity()),
            Parts.path(target.path()),
            target.host() == null ? "on a shared file system" : "only on " + target.host(),
            figures,
            card(
                "next",
                "Next command",
                Html.of("<span class='faint'>{}</span>", next.purpose()),
                Parts.command(next.command())),
            HistoryCards.unflushed(history),
            verdict(target, verdict, alerts),
            card("alerts", "Alerts", AlertCards.LIVE.of(alerts.stream().limit(MAX_ALERTS).toList()))
                .onlyIf(!alerts.isEmpty()),
            HistoryCards.timeline(history));
    return new Content(Section.TARGETS, Parts.fileName(target.path()), body);
  }

  private static Html verdict(TargetSummary target, Loaded<Verdict> loaded, List<Alert> alerts) {
    Verdict verdict = loaded.value();
    Html body;
    if (target.removed()) {
      return card("verdict", "Verdict", empty("It was deleted or renamed away."));
    } else if (verdict != null) {
      body = VerdictCards.of(verdict, alerts);
    } else if (target.verdict() != null) {
      body = HistoryCards.pending(loaded, "findings and chunk maps");
    } else {
      body =
          empty(
              target.writers() > 0
                  ? "It is checked once its writers have finished."
                  : "It has not been checked since it last changed.");
    }
    Html aside =
        Html.of(
            "<span class='faint'>{}</span><button type='button' data-revalidate='{}'>Revalidate</button>",
            verdict == null ? Html.NONE : Html.of("checked {}", Parts.ago(verdict.getCheckedAt())),
            Html.exactly(target.key()));
    return card("verdict", "Verdict", aside, body);
  }
}
