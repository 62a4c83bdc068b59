package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.RecordedVerdicts;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.rules.CaptureGap;
import dev.chunkwatch.streams.state.TaskArray;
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
  private final boolean requeued;
  private final boolean over;

  JobReport(
      JobView job, List<FileState> targets, List<Count> counts, boolean running, boolean requeued) {
    this.job = job;
    this.targets = targets;
    this.counts = counts;
    this.running = running;
    firing = job.alerts().stream().filter(alert -> alert.getState() == AlertState.FIRING).toList();
    silent = job.state().map(JobState::getLostRuns).orElse(0) > 0;
    this.requeued = requeued;
    over = !running && !requeued && job.tasksToCome() == 0;
  }

  int exitStatus() {
    int verdicts = RecordedVerdicts.exitStatus(targets);
    if (verdicts == WRONG
        || (over && counts.stream().anyMatch(Count::isShort))
        || firing.stream().anyMatch(alert -> alert.getSeverity() == Severity.CRITICAL)) {
      return WRONG;
    }
    boolean gap = firing.stream().anyMatch(alert -> alert.getKind().equals(CaptureGap.KIND));
    return !over || silent || gap || hasUnseenParts() ? UNSURE : verdicts;
  }

  /** A task that seems never to have run may have died with its agent, and left a broken file. */
  private boolean hasUnseenParts() {
    return job.arrays().stream().anyMatch(this::lacksTasks)
        || job.all(JobLaunch.class).stream()
            .anyMatch(launch -> launch.getWatched() < launch.getRanks());
  }

  /** Where the indices are not known, a later submission may have made up for them. */
  private boolean lacksTasks(JobArray array) {
    boolean latest = array.equals(job.arrays().get(job.arrays().size() - 1));
    return array.getStarted() < array.getTasks().getCount()
        && (latest || TaskArray.indices(array.getTasks()).findAny().isPresent());
  }

  boolean isRequeued() {
    return requeued;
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
    if (!requeued) {
      tasks().describe().forEach(line -> out.line(Terminal.escape(line)));
    }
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
    for (Count count : counts) {
      long checked = targets.stream().map(FileState::getPath).filter(count.includes()).count();
      String rest =
          "; %d of them are no target of this job, and were not checked"
              .formatted(count.found() - checked);
      notes.add(count.describe() + (checked < count.found() ? rest : ""));
    }
    Launches.describe(job.all(JobLaunch.class))
        .forEach(phrase -> notes.add("Chunkwatch " + phrase + "."));
    if (running) {
      notes.add("The job is still running.");
    }
    if (job.tasksToCome() > 0) {
      notes.add("The array has " + Units.count(job.tasksToCome(), "task") + " still to come.");
    }
    if (requeued) {
      notes.add("A task has failed, and the scheduler still has tasks of its array queued.");
    }
    if (silent) {
      notes.add("A node of the job has gone silent, so there may be more than is shown here.");
    }
    return notes;
  }
}
