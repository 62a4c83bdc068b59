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
import dev.chunkwatch.queries.status.GateSummary;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import java.util.Objects;

/** The page of one job: its gate, its progress, its timeline, its alerts and its targets. */
public final class JobPage {
  private JobPage() {}

  public static Content of(
      JobRow job,
      GateSummary gate,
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
            .with("gate", gate(gate))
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

  private static View gate(GateSummary gate) {
    return new View()
        .with("outcome", AlertJson.word(gate.outcome()))
        .with(
            "meaning",
            switch (gate.outcome()) {
              case PASSED ->
                  "Its output may be used, as last checked. chunkwatch status also confirms that no file has changed since.";
              case UNSURE ->
                  "Do not use its output yet: something is unseen, unverified or still at work.";
              case FAILED ->
                  "Do not use its output: a run failed, a target is not intact, or a critical alert fires.";
            })
        .with("notes", gate.notes());
  }

  private static String runs(JobRow job) {
    boolean lastFailed = !Objects.equals(job.lastStatus(), 0);
    String failures =
        job.failedRuns() <= (job.state() == JobRow.State.FAILED && lastFailed ? 1 : 0)
            ? ""
            : "; " + Units.count(job.failedRuns(), "run") + " failed";
    if (job.lostRuns() > 0) {
      return Units.count(job.lostRuns(), "run") + " on a silent node" + failures;
    } else if (job.state() == JobRow.State.RUNNING) {
      return Units.count(job.activeRuns(), "run") + " at work" + failures;
    } else if (job.tasksToCome() > 0) {
      return Units.count(job.tasksToCome(), "task") + " to come" + failures;
    }
    return "exit status " + (job.lastStatus() == null ? "unknown" : job.lastStatus()) + failures;
  }

  private static View progress(JobRow.ExpectedFiles files) {
    return new View()
        .with("glob", Display.path(files.glob()))
        .with("max", files.expected())
        .with("value", files.written())
        .with("written", Display.number(files.written()))
        .with("expected", Display.number(files.expected()));
  }
}
