package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.verify.RecordedVerdicts;
import dev.chunkwatch.schemas.AlertKind;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides whether the output of a job, or of one run, may be used. It passes only if there is a
 * target, each is intact, and nobody has given it a fault or a doubt.
 */
public final class Gate {
  public static final int PASSED = 0;
  static final int WRONG = 1;
  static final int UNSURE = 3;

  private final List<String> notes = new ArrayList<>();
  private final List<Alert> firing;
  private boolean wrong;
  private boolean unsure;

  public Gate(
      List<FileState> targets, List<Alert> alerts, List<JobLaunch> launches, boolean allowEmpty) {
    firing = alerts.stream().filter(alert -> alert.getState() == AlertState.FIRING).toList();
    int verdicts = RecordedVerdicts.exitStatus(targets);
    wrong =
        verdicts == WRONG
            || firing.stream().anyMatch(alert -> alert.getSeverity() == Severity.CRITICAL);
    unsure =
        verdicts != PASSED
            || firing.stream().anyMatch(AlertKind.CAPTURE_GAP::matches)
            || launches.stream().anyMatch(launch -> launch.getWatched() < launch.getRanks());
    if (targets.isEmpty() && allowEmpty) {
      note("The job has left no HDF5, NetCDF or Zarr target.");
    } else if (targets.isEmpty()) {
      doubt(
          "The job has left no HDF5, NetCDF or Zarr target that was seen, so nothing was checked."
              + " If none is due, pass --allow-empty.");
    }
  }

  /** Something is known to be wrong. */
  public void fail(String why) {
    wrong = true;
    note(why);
  }

  /** Something is unseen, unverified or still at work. */
  public void doubt(String why) {
    doubt();
    note(why);
  }

  /** For a doubt that is told elsewhere. */
  public void doubt() {
    unsure = true;
  }

  void note(String sentence) {
    notes.add(sentence);
  }

  public List<String> notes() {
    return notes;
  }

  List<Alert> firing() {
    return firing;
  }

  public int exitStatus() {
    return wrong ? WRONG : unsure ? UNSURE : PASSED;
  }
}
