package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Units;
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
  private final List<Alert> standing;
  private GateOutcome outcome;

  Gate(List<FileState> targets, List<Alert> alerts, List<JobLaunch> launches, boolean allowEmpty) {
    firing = alerts.stream().filter(AlertQueries::isFiring).toList();
    standing = alerts.stream().filter(AlertQueries::isStanding).toList();
    outcome = GateOutcome.of(targets);
    noteUnrepaired();
    if (standing.stream().anyMatch(alert -> alert.getSeverity() == Severity.CRITICAL)) {
      outcome = GateOutcome.FAILED;
    }
    if (standing.stream().anyMatch(Gate::isHeldBy)
        || launches.stream().anyMatch(launch -> launch.getWatched() < launch.getRanks())) {
      doubt();
    }
    standing.stream()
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

  /** Whether an alert keeps the gate from passing until its fault is repaired. */
  static boolean isHeldBy(Alert alert) {
    return alert.getSeverity() == Severity.CRITICAL || AlertKind.CAPTURE_GAP.matches(alert);
  }

  private void noteUnrepaired() {
    List<Alert> closed =
        standing.stream()
            .filter(alert -> !AlertQueries.isFiring(alert))
            .filter(Gate::isHeldBy)
            .toList();
    if (!closed.isEmpty()) {
      Alert first = closed.get(0);
      note(
          "The fault of %s%s%s is not repaired: %s."
              .formatted(
                  first.getKind(),
                  first.getPath() == null ? "" : " on " + first.getPath(),
                  closed.size() == 1
                      ? ""
                      : " and of " + Units.count(closed.size() - 1, "other alert"),
                  first.getUnrepaired() == Unrepaired.DELETED
                      ? "the target is gone, so run the job again"
                      : "it was only closed by hand"));
    }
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

  /** The alerts that count: those that fire, and those that resolved with no repair. */
  List<Alert> standing() {
    return standing;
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
