package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.card;
import static dev.chunkwatch.console.pages.Parts.tile;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.PageLayout.Section;
import dev.chunkwatch.console.timeline.Loaded;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.Page;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.listing.TargetState;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;

/** One job: how far it is, who did what and when, its alerts and its targets. */
public final class JobPage {
  private JobPage() {}

  public static Content of(
      JobRow job,
      ListQuery query,
      Page<Alert> alerts,
      Page<TargetRow> targets,
      Loaded<TimelineView> history) {
    Html figures =
        Parts.tiles(
            tile(
                "State",
                AlertJson.word(job.state()),
                runs(job),
                switch (job.state()) {
                  case LOST, FAILED -> "critical";
                  case RUNNING, ENDED -> "";
                }),
            tile(
                "Targets written",
                Parts.number(job.targets().values().stream().mapToLong(count -> count).sum()),
                Tables.states(job),
                job.targets().containsKey(TargetState.DAMAGED) ? "critical" : ""),
            tile("Bytes written", Units.bytes(job.bytesWritten()), "as stored", ""),
            Parts.riskTile(job.bytesAtRisk()));
    Html list =
        Tables.paged(
            "/job",
            query,
            targets,
            Tables.targets(targets.items(), false),
            "It has touched no HDF5, NetCDF or Zarr target.");
    Html body =
        Html.of(
            """
            <p class='crumbs'><a href='/jobs'>Jobs</a></p><div class='title'><h1>{}</h1>{}</div>
            <p class='subject faint'>{}{}{}{}</p>
            {}{}{}{}{}{}
            """,
            job.name(),
            job.severity() == null ? Html.NONE : Parts.badge(job.severity()),
            Html.of("<span>user {}</span>", job.user()).onlyIf(job.user() != null),
            Html.of("<span>cluster {}</span>", job.cluster()).onlyIf(job.cluster() != null),
            Html.of("<span>scheduler id {}</span>", job.schedulerJobId())
                .onlyIf(job.schedulerJobId() != null),
            job.startedAt() == null
                ? Html.NONE
                : Html.of("<span>started {}</span>", Parts.ago(job.startedAt())),
            figures,
            card(
                    "progress",
                    "Expected files",
                    Html.of("{}", job.progress().stream().map(JobPage::progress)))
                .onlyIf(!job.progress().isEmpty()),
            HistoryCards.timeline(history),
            card(
                    "alerts",
                    "Alerts",
                    Parts.link(
                            Links.to("/alerts", ListQuery.ALL.withJob("job", job.id())),
                            "All " + Parts.number(alerts.total()))
                        .onlyIf(alerts.last() > 1),
                    AlertCards.LIVE.of(alerts.items()))
                .onlyIf(alerts.total() > 0),
            card(
                "targets",
                "Targets",
                Tables.filters(
                    "/job", query, "Path", Tables.choice(query, "state", TargetState.class)),
                list),
            card(
                "report",
                "A page for a ticket",
                Parts.command(
                    "chunkwatch replay --job="
                        + Shell.quote(job.name())
                        + " --html report.html"
                        + JobQuery.of(job.id()).flags())));
    return new Content(Section.JOBS, job.name(), body);
  }

  private static String runs(JobRow job) {
    String failures =
        job.failedRuns() <= (job.state() == JobRow.State.FAILED ? 1 : 0)
            ? ""
            : "; " + Units.count(job.failedRuns(), "run") + " failed";
    if (job.lostRuns() > 0) {
      return Units.count(job.lostRuns(), "run") + " on a silent node" + failures;
    } else if (job.state() == JobRow.State.RUNNING) {
      return Units.count(job.activeRuns(), "run") + " at work" + failures;
    }
    return "exit status " + (job.lastStatus() == null ? "unknown" : job.lastStatus()) + failures;
  }

  private static Html progress(JobRow.Progress files) {
    return Html.of(
        "<label class='progress'>{}<progress max='{}' value='{}'></progress><span>{} of {}</span></label>",
        Parts.path(files.glob()),
        files.expected(),
        files.written(),
        Parts.number(files.written()),
        Parts.number(files.expected()));
  }
}
