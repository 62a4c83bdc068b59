package dev.chunkwatch.console.pages;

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
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;

/** The page of one job: its progress, its timeline, its alerts and its targets. */
public final class JobPage {
  private JobPage() {}

  public static Content of(
      JobRow job,
      ListQuery query,
      Page<Alert> alerts,
      Page<TargetRow> targets,
      Loaded<TimelineView> history) {
    ListControls controls = new ListControls("/job", query);
    String noTargets = "It has touched no HDF5, NetCDF or Zarr target.";
    String reportCommand =
        "chunkwatch replay --job=%s --html report.html%s"
            .formatted(Shell.quote(job.name()), JobQuery.of(job.id()).flags());
    long targetCount = job.targets().values().stream().mapToLong(count -> count).sum();
    Html body =
        Tables.job(job)
            .with("schedulerId", job.schedulerJobId())
            .with("started", job.startedAt() == null ? null : Display.ago(job.startedAt()))
            .with("failed", job.state() == JobRow.State.LOST || job.state() == JobRow.State.FAILED)
            .with("runs", runs(job))
            .with("targetCount", Display.number(targetCount))
            .with("damaged", job.targets().containsKey(TargetState.DAMAGED))
            .with("hasProgress", !job.progress().isEmpty())
            .with("progress", job.progress().stream().map(JobPage::progress))
            .with("timeline", TimelineCard.live(history))
            .with("alerts", AlertCards.LIVE.of(alerts.items()))
            .with("moreAlerts", alerts.last() > 1)
            .with("alertCount", Display.number(alerts.total()))
            .with("alertsHref", Links.to("/alerts", ListQuery.ALL.withJob("job", job.id())))
            .with("filters", controls.filters("Path", controls.choice("state", TargetState.class)))
            .with(
                "targetList",
                controls.paged(targets, Tables.targets(targets.items(), false), noTargets))
            .with("reportCommand", Html.exactText(reportCommand))
            .render("job");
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

  private static View progress(JobRow.Progress files) {
    return new View()
        .with("glob", Display.path(files.glob()))
        .with("max", files.expected())
        .with("value", files.written())
        .with("written", Display.number(files.written()))
        .with("expected", Display.number(files.expected()));
  }
}
