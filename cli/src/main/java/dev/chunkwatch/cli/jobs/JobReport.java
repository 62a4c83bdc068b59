package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.RecordedVerdicts;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.rules.CaptureGap;
import java.util.ArrayList;
import java.util.List;

/** What {@code status} has to say of a job, beside the verdicts. */
final class JobReport {
  static final int WRONG = 1;
  static final int UNSURE = 3;

  private final JobView job;
  private final List<FileState> targets;
  private final List<Count> counts;
  private final List<Alert> firing;
  private final boolean running;
  private final boolean silent;
  private final boolean over;

  JobReport(JobView job, List<FileState> targets, List<Count> counts, boolean running) {
    this.job = job;
    this.targets = targets;
    this.counts = counts;
    this.running = running;
    firing = job.alerts().stream().filter(alert -> alert.getState() == AlertState.FIRING).toList();
    silent = job.state().map(JobState::getLostRuns).orElse(0) > 0;
    over = !running && job.tasksToCome() == 0;
  }

  int exitStatus() {
    int verdicts = RecordedVerdicts.exitStatus(targets);
    if (verdicts == WRONG
        || (over && counts.stream().anyMatch(Count::isShort))
        || firing.stream().anyMatch(alert -> alert.getSeverity() == Severity.CRITICAL)) {
      return WRONG;
    }
    boolean gap = firing.stream().anyMatch(alert -> alert.getKind().equals(CaptureGap.KIND));
    return !over || silent || gap ? UNSURE : verdicts;
  }

  TaskReview tasks() {
    List<Count> all = new ArrayList<>(counts);
    firing.forEach(alert -> Count.in(alert).ifPresent(all::add));
    return new TaskReview(job, targets, firing, over ? all : List.of());
  }

  /** The tasks come last, where a long report leaves them in sight. */
  void print(Terminal out) {
    notes().forEach(note -> out.line(Terminal.escape(note)));
    if (!firing.isEmpty()) {
      out.line("");
      new AlertPrinter(out).printGrouped(firing);
    }
    tasks().describe().forEach(line -> out.line(Terminal.escape(line)));
  }

  private List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (targets.isEmpty()) {
      notes.add("The job has left no HDF5, NetCDF or Zarr target.");
    }
    for (Progress files : job.state().map(JobState::getProgress).orElse(List.of())) {
      notes.add(
          "%s: %d of %d written"
              .formatted(files.getGlob(), files.getWritten(), files.getExpected()));
    }
    counts.forEach(count -> notes.add(count.describe()));
    Launches.describe(job.all(JobLaunch.class))
        .forEach(phrase -> notes.add("Chunkwatch " + phrase + "."));
    if (running) {
      notes.add("The job is still running.");
    }
    if (job.tasksToCome() > 0) {
      notes.add("The array has " + Units.count(job.tasksToCome(), "task") + " still to come.");
    }
    if (silent) {
      notes.add("A node of the job has gone silent, so there may be more than is shown here.");
    }
    return notes;
  }
}
