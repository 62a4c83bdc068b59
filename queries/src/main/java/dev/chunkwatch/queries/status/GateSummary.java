package dev.chunkwatch.queries.status;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;

/**
 * A job's gate, for a page or an API. It is decided by the same code as {@code status}, but sends
 * nothing: it has the verdicts as last published, and nothing that only a {@link CallerHost} sees.
 *
 * @param reasons the first few alerts and targets that hold the gate, a sentence each
 * @param notes the sentences that {@code status} prints after the verdicts
 * @param tasksToResubmit as {@code sbatch --array} takes them; empty if there is none
 */
public record GateSummary(
    GateOutcome outcome,
    int exitStatus,
    List<String> reasons,
    List<String> notes,
    String tasksToResubmit) {

  private static final int MAX_REASONS = 3;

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
      return new GateSummary(
          outcome, outcome.exitStatus(), reasons(status), notes, status.tasks().toResubmit());
    } catch (QueryException e) {
      List<String> why =
          List.of("The job's latest records cannot be read: " + e.getMessage() + ".");
      return new GateSummary(
          GateOutcome.UNSURE, GateOutcome.UNSURE.exitStatus(), List.of(), why, "");
    }
  }

  private static List<String> reasons(JobStatus status) {
    List<String> reasons = new ArrayList<>();
    status.gate().firing().stream()
        .filter(Gate::isHeldBy)
        .collect(groupingBy(Alert::getKind, TreeMap::new, toList()))
        .forEach(
            (kind, alerts) ->
                reasons.add(
                    alerts.size() == 1
                        ? "%s: %s".formatted(kind, alerts.get(0).getSummary())
                        : "%d %s alerts fire.".formatted(alerts.size(), kind)));
    List<FileState> targets =
        status.targets().stream()
            .filter(file -> GateOutcome.of(file) != GateOutcome.PASSED)
            .sorted(Comparator.<FileState, GateOutcome>comparing(GateOutcome::of).reversed())
            .toList();
    targets.stream().limit(MAX_REASONS).map(GateSummary::describe).forEach(reasons::add);
    if (targets.size() > MAX_REASONS) {
      reasons.add("In all, %d targets are not known to be intact.".formatted(targets.size()));
    }
    return reasons;
  }

  private static String describe(FileState file) {
    Verdict verdict = file.getVerdict();
    if (verdict == null) {
      return file.getPath()
          + (file.getWriters() > 0 ? " is still being written." : " has not been checked yet.");
    }
    return "%s is %s. %s"
        .formatted(file.getPath(), AlertJson.word(verdict.getOutcome()), verdict.getExplanation())
        .strip();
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
              .setMissing(whole.getMissing())
              .setExplanation(whole.getOutcome() == Outcome.INTACT ? "" : whole.getExplanation())
              .setOutcomeBesideGaps(whole.getOutcomeBesideGaps())
              .setGapCreators(whole.getGapCreators())
              .setCheckedAt(whole.getCheckedAt())
              .build());
    }
    return file;
  }
}
