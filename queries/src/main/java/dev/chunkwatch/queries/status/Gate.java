package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Verdicts;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides whether the output of a job, or of one run, may be used. It passes only if there is a
 * target, each is intact, and no failure or doubt has been added.
 */
public final class Gate {
  private final List<String> notes = new ArrayList<>();
  private final List<Alert> firing;
  private GateOutcome outcome;

  Gate(List<FileState> targets, List<Alert> alerts, List<JobLaunch> launches, boolean allowEmpty) {
    firing = alerts.stream().filter(AlertQueries::isFiring).toList();
    outcome = GateOutcome.of(targets);
    if (firing.stream().anyMatch(alert -> alert.getSeverity() == Severity.CRITICAL)) {
      outcome = GateOutcome.FAILED;
    }
    if (firing.stream().anyMatch(Gate::isHeldBy)
        || launches.stream().anyMatch(launch -> launch.getWatched() < launch.getRanks())) {
      doubt();
    }
    firing.stream()
        .filter(AlertKind.EXCLUDED::matches)
        .map(Alert::getSummary)
        .distinct()
        .forEach(this::doubt);
    if (targets.stream().anyMatch(Gate::hasOnlyGaps)) {
      note("The job left gaps in an array that it created. If they are meant, pass --allow-gaps.");
    }
    if (targets.isEmpty() && allowEmpty) {
      note("The job has left no HDF5, NetCDF or Zarr target.");
    } else if (targets.isEmpty()) {
      doubt(
          "The job has left no HDF5, NetCDF or Zarr target that was seen, so nothing was checked."
              + " If none is due, pass --allow-empty.");
    }
  }

  /** Whether an alert keeps the gate from passing while it fires. */
  static boolean isHeldBy(Alert alert) {
    return alert.getSeverity() == Severity.CRITICAL || AlertKind.CAPTURE_GAP.matches(alert);
  }

  private static boolean hasOnlyGaps(FileState target) {
    Verdict verdict = target.getVerdict();
    return verdict != null && Verdicts.isSound(verdict) && verdict.getOutcome() != Outcome.INTACT;
  }

  public GateOutcome outcome() {
    return outcome;
  }

  /** Sentences that tell what the verdicts and the alerts do not. */
  public List<String> notes() {
    return List.copyOf(notes);
  }

  public List<Alert> firing() {
    return firing;
  }

  /** Something is known to be wrong. */
  void fail(String why) {
    outcome = GateOutcome.FAILED;
    note(why);
  }

  /** Something is unseen, unverified or still at work. */
  void doubt(String why) {
    doubt();
    note(why);
  }

  /** For a doubt whose reason is shown elsewhere. */
  void doubt() {
    outcome = outcome.worse(GateOutcome.UNSURE);
  }

  void note(String sentence) {
    notes.add(sentence);
  }
}
