package dev.chunkwatch.console.pages;

import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import java.time.Instant;
import java.util.List;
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
        job.targets().entrySet().stream()
            .map(state -> Display.number(state.getValue()) + " " + AlertJson.word(state.getKey()))
            .collect(Collectors.joining(", "));
    return amounts(job.bytesWritten(), job.bytesAtRisk(), job.updatedAt())
        .with("href", Links.job(job.id()))
        .with("name", job.name())
        .with("state", job.state())
        .with("severity", job.severity())
        .with("user", job.user())
        .with("cluster", job.cluster())
        .with("targets", targetsByState);
  }

  static View target(TargetRow row) {
    TargetSummary target = row.target();
    return amounts(target.bytesWritten(), row.bytesAtRisk(), target.updatedAt())
        .with("href", Links.target(target.key()))
        .with("path", Display.path(target.path()))
        .with("host", target.host())
        .with("state", target.state())
        .with("severity", row.severity())
        .with("job", Display.jobLink(target.jobId()));
  }

  private static View amounts(long bytesWritten, long bytesAtRisk, Instant updatedAt) {
    return new View()
        .with("bytesWritten", Units.bytes(bytesWritten))
        .with("atRisk", bytesAtRisk > 0)
        .with("bytesAtRisk", Units.bytes(bytesAtRisk))
        .with("updated", Display.ago(updatedAt));
  }
}
