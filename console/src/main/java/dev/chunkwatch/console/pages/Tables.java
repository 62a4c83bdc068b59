package dev.chunkwatch.console.pages;

import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** The tables of jobs and of targets. The view of a row also starts that of the row's own page. */
final class Tables {
  private Tables() {}

  static Html jobs(List<JobRow> rows) {
    return new View().with("rows", rows.stream().map(Tables::job)).render("lists/jobs");
  }

  static Html targets(List<TargetRow> rows, boolean withJob) {
    return new View()
        .with("withJob", withJob)
        .with("rows", rows.stream().map(Tables::target))
        .render("lists/targets");
  }

  static View job(JobRow job) {
    String targetsByState =
        job.targetsByCondition().entrySet().stream()
            .map(state -> Display.number(state.getValue()) + " " + AlertJson.word(state.getKey()))
            .collect(Collectors.joining(", "));
    return amounts(job.bytesWritten(), job.bytesAtRisk(), job.updatedAt())
        .with("href", Links.job(job.id()))
        .with("name", job.name())
        .with("state", job.state())
        .with("runs", runs(job))
        .with("severity", job.severity())
        .with("user", job.user())
        .with("cluster", job.cluster())
        .with("targets", targetsByState);
  }

  /**
   * An exit status is given only for a single run, since the last of many says nothing of the rest.
   */
  private static String runs(JobRow job) {
    List<String> parts = new ArrayList<>();
    if (job.activeRuns() > 0) {
      parts.add(Units.count(job.activeRuns(), "run") + " at work");
    }
    if (job.lostRuns() > 0) {
      parts.add(Units.count(job.lostRuns(), "run") + " on a silent node");
    }
    if (job.tasksToCome() > 0) {
      parts.add(Units.count(job.tasksToCome(), "task") + " to come");
    }
    if (job.tasksNeverRun() > 0) {
      parts.add(Units.count(job.tasksNeverRun(), "task") + " never ran");
    }
    if (parts.isEmpty() && job.state() == JobRow.State.RUNNING) {
      return "a writer is at work";
    } else if (parts.isEmpty()
        && job.endedRuns() <= 1
        && (job.failedRuns() == 0 || !Objects.equals(job.lastStatus(), 0))) {
      return "exit status " + (job.lastStatus() == null ? "unknown" : job.lastStatus());
    } else if (job.failedRuns() > 0) {
      parts.add(
          0, "%d of %s failed".formatted(job.failedRuns(), Units.count(job.endedRuns(), "run")));
    }
    return parts.isEmpty()
        ? "all " + job.endedRuns() + " runs succeeded"
        : String.join(", ", parts);
  }

  static View target(TargetRow row) {
    TargetSummary target = row.target();
    return amounts(target.bytesWritten(), row.bytesAtRisk(), target.updatedAt())
        .with("href", Links.target(target.key()))
        .with("path", Display.path(target.path()))
        .with("host", target.host())
        .with("state", row.condition())
        .with("runs", null)
        .with("severity", row.severity())
        .with("job", Display.jobLink(target.writerJob()));
  }

  private static View amounts(long bytesWritten, long bytesAtRisk, Instant updatedAt) {
    return new View()
        .with("bytesWritten", Units.bytes(bytesWritten))
        .with("atRisk", bytesAtRisk > 0)
        .with("bytesAtRisk", Units.bytes(bytesAtRisk))
        .with("updated", Display.ago(updatedAt));
  }
}
