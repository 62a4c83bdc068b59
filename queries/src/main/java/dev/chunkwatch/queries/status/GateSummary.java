package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import java.util.ArrayList;
import java.util.List;

/**
 * A job's gate, for a page or an API. It is decided by the same code as {@code status}, but sends
 * nothing: it has the verdicts as last published, and nothing that only a {@link CallerHost} sees.
 *
 * @param notes the sentences that {@code status} prints after the verdicts
 * @param tasksToResubmit as {@code sbatch --array} takes them; empty if there is none
 */
public record GateSummary(
    GateOutcome outcome, int exitStatus, List<String> notes, String tasksToResubmit) {

  /**
   * It is unsure, with the reason, if the records cannot be had.
   *
   * @param monitorsAreCurrent false if the published records may lag behind the job's events
   */
  public static GateSummary of(RecordSource source, JobId id, boolean monitorsAreCurrent) {
    try (JobView job = new JobView(source, new JobLookup(JobQuery.of(id), Caller.OUTSIDER))) {
      List<FileState> targets = JobOutput.of(job, GateSummary::withOutcomeOnly);
      var nothing = new JobStatus.Allowed(false, false, false);
      JobStatus status =
          new JobStatus(job, targets, List.of(), job.activeRuns() > 0, false, nothing);
      if (!monitorsAreCurrent) {
        status.gate().doubt("A monitor is silent or behind, so this may be out of date.");
      }
      List<String> notes = new ArrayList<>(status.gate().notes());
      notes.addAll(status.tasks().describe());
      GateOutcome outcome = status.gate().outcome();
      return new GateSummary(outcome, outcome.exitStatus(), notes, status.tasks().toResubmit());
    } catch (QueryException e) {
      List<String> why =
          List.of("The job's latest records cannot be read: " + e.getMessage() + ".");
      return new GateSummary(GateOutcome.UNSURE, GateOutcome.UNSURE.exitStatus(), why, "");
    }
  }

  /** A verdict can take 200 KB, and a server must not hold those of a whole job. */
  private static FileState withOutcomeOnly(FileState file) {
    Verdict whole = file.getVerdict();
    if (whole != null) {
      file.setVerdict(
          Verdict.newBuilder()
              .setRequest("")
              .setPath(whole.getPath())
              .setFormat(whole.getFormat())
              .setOutcome(whole.getOutcome())
              .setOutcomeBesideGaps(whole.getOutcomeBesideGaps())
              .setGapCreators(whole.getGapCreators())
              .setCheckedAt(whole.getCheckedAt())
              .build());
    }
    return file;
  }
}
