package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.schemas.AlertKind;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** How much of a job capture has seen. */
public record CaptureCoverage(
    List<JobLaunch> launches, int targets, List<Alert> gaps, List<Alert> exclusions) {
  /** Waits for the job to settle. Empty if nothing of it has come. */
  public static Optional<CaptureCoverage> of(
      RecordSource source, CallerHost host, String job, Instant deadline)
      throws IOException, InterruptedException {
    try (JobView view = new JobView(source, JobLookup.of(job))) {
      Optional<String> pending =
          new JobWaiter(view, host, new ArrayCompletion(view, host, false), 0, deadline).await();
      if (pending.isPresent()) {
        throw new QueryException("gave up waiting for " + pending.get());
      }
      List<Alert> firing = view.alerts().stream().filter(AlertQueries::isFiring).toList();
      List<Alert> gaps = firing.stream().filter(AlertKind.CAPTURE_GAP::matches).toList();
      List<Alert> exclusions = firing.stream().filter(AlertKind.EXCLUDED::matches).toList();
      int targets = view.all(JobTarget.class).size();
      return view.state()
          .map(known -> new CaptureCoverage(view.all(JobLaunch.class), targets, gaps, exclusions));
    }
  }
}
