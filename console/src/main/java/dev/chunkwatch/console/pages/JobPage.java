package dev.chunkwatch.console.pages;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.PageLayout.Section;
import dev.chunkwatch.console.timeline.Loaded;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.Page;
import dev.chunkwatch.queries.listing.TargetCondition;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.status.GateOutcome;
import dev.chunkwatch.queries.status.GateSummary;
import dev.chunkwatch.queries.status.TaskReview;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.Shell;
import java.util.stream.Stream;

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
            .with(
                "schedulerIds",
                job.submissions().isEmpty()
                    ? job.schedulerJobId()
                    : String.join(", ", job.submissions()))
            .with("started", job.startedAt() == null ? null : Display.ago(job.startedAt()))
            .with(
                "tone",
                switch (job.state()) {
                  case LOST, FAILED -> "critical";
                  case INCOMPLETE -> "warning";
                  case RUNNING, PENDING, ENDED -> "";
                })
            .with("gate", gate(gate, job))
            .with("targetCount", Display.number(targetCount))
            .with(
                "damaged",
                Stream.of(
                        TargetCondition.DAMAGED,
                        TargetCondition.INCOMPLETE,
                        TargetCondition.SUSPECT)
                    .anyMatch(job.targetsByCondition()::containsKey))
            .with("hasProgress", !job.progress().isEmpty())
            .with("progress", job.progress().stream().map(JobPage::progress))
            .with("timeline", TimelineCard.live(history))
            .with("alerts", AlertCards.LIVE.of(alerts.items()))
            .with("moreAlerts", alerts.last() > 1)
            .with("alertCount", Display.number(alerts.total()))
            .with("alertsHref", Links.to("/alerts", ListQuery.ALL.withJob("job", job.id())))
            .with(
                "filters",
                controls.filters("Path", controls.choice("condition", TargetCondition.class)))
            .with(
                "targetList",
                controls.paged(targets, Tables.targets(targets.items(), false), noTargets))
            .with("reportCommand", Html.exactText(reportCommand))
            .render("job");
    return new Content(Section.JOBS, job.name(), body);
  }

  private static View gate(GateSummary gate, JobRow job) {
    String tasks = gate.tasksToResubmit();
    boolean warned = gate.outcome() == GateOutcome.PASSED && job.severity() == Severity.WARNING;
    return new View()
        .with("outcome", gate.outcome())
        .with(
            "answer",
            switch (gate.outcome()) {
              case PASSED -> "Its output can be used";
              case UNSURE -> "Do not use its output yet";
              case FAILED -> "Do not use its output";
            })
        .with("passed", gate.outcome() == GateOutcome.PASSED)
        .with("warned", warned)
        .with(
            "reasons",
            Stream.concat(gate.reasons().stream(), gate.notes().stream())
                .filter(line -> !line.equals(TaskReview.RESUBMIT + tasks)))
        .with("tasks", tasks)
        .with("arrayFlag", Html.exactText("--array=" + tasks));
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
