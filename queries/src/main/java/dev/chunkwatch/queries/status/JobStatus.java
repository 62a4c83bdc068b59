package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.schemas.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Puts all that is known of a whole job through the {@link Gate}, and reviews its tasks. */
public final class JobStatus {
  private final JobView job;
  private final List<FileState> targets;
  private final List<FileCount> counts;
  private final boolean requeued;
  private final boolean over;
  private final Gate gate;
  private final TaskReview tasks;

  /** What the user has chosen to let pass. */
  public record Allowed(boolean empty, boolean failed, boolean gaps) {}

  JobStatus(
      JobView job,
      List<FileState> output,
      List<FileCount> counts,
      boolean running,
      boolean requeued,
      Allowed allowed) {
    this.job = job;
    DeletedOutput deleted = new DeletedOutput(job);
    targets =
        output.stream()
            .filter(deleted::counts)
            .map(new JobGaps(job.id(), null, allowed.gaps())::applyTo)
            .toList();
    this.counts = counts;
    this.requeued = requeued;
    over = !running && !requeued && job.tasksToCome() == 0;
    gate = new Gate(targets, deleted.alerts(), job.all(JobLaunch.class), allowed.empty() || !over);
    checkOutput();
    checkRuns(running, allowed.failed());
    List<FileCount> all = new ArrayList<>(counts);
    gate.standing().forEach(alert -> FileCount.in(alert).ifPresent(all::add));
    tasks = new TaskReview(job, targets, gate.standing(), over ? all : List.of());
  }

  public List<FileState> targets() {
    return targets;
  }

  public TaskReview tasks() {
    return tasks;
  }

  /** Whether a failed task may be waiting for its next attempt. Then none should be resubmitted. */
  public boolean isRequeued() {
    return requeued;
  }

  public Gate gate() {
    return gate;
  }

  private void checkOutput() {
    for (Progress files : job.state().map(JobState::getProgress).orElse(List.of())) {
      gate.note(describe(files, over));
    }
    for (FileCount count : counts) {
      long checked = targets.stream().map(FileState::getPath).filter(count.includes()).count();
      String rest =
          "; %d of them are no target of this job, and were not checked"
              .formatted(count.found() - checked);
      String line = count.describe() + (checked < count.found() ? rest : "");
      if (over && count.isShort()) {
        gate.fail(line);
      } else {
        gate.note(line);
      }
    }
    ForgottenTargets.describe(targets, job.history()).ifPresent(gate::note);
    job.history().excess().ifPresent(gate::note);
    for (FileState file : targets) {
      if (file.getJob() != null && !job.wroteLast(file)) {
        gate.note("Job %s has since written to %s too.".formatted(file.getJob(), file.getPath()));
      }
    }
  }

  /** The monitor's verdict on {@code --expect} rests on a census, and not on this count. */
  static String describe(Progress files, boolean over) {
    String count =
        "%s: %d of %d written".formatted(files.getGlob(), files.getWritten(), files.getExpected());
    return over && files.getWritten() < files.getExpected()
        ? count + " by this job; --expect counts matching files from elsewhere too"
        : count;
  }

  private void checkRuns(boolean running, boolean allowFailed) {
    RankCoverage.describe(job.all(JobLaunch.class))
        .forEach(phrase -> gate.note("Chunkwatch " + phrase + "."));
    if (running) {
      gate.doubt("The job is still running.");
    }
    if (job.tasksToCome() > 0) {
      gate.doubt("The array has " + Units.count(job.tasksToCome(), "task") + " still to come.");
    }
    if (job.openRuns() > job.activeRuns()) {
      gate.doubt("A node of the job has gone silent, so there may be more than is shown here.");
    }
    // A task that seems never to have run may have died with its agent, and left a broken file.
    if (MissingTasks.in(job.arrays()) > 0) {
      gate.doubt();
    }
    Optional<String> failure =
        job.state().filter(state -> state.getFailedRuns() > 0).map(JobStatus::describeFailure);
    if (requeued) {
      gate.doubt("A task has failed, and the scheduler still has tasks of its array queued.");
    } else if (allowFailed) {
      failure.ifPresent(gate::note);
    } else {
      failure.ifPresent(what -> gate.fail(what + " To judge the data alone, pass --allow-failed."));
    }
  }

  /** By the shell's convention, which {@code run} follows, 126 and 127 mean that nothing ran. */
  private static String describeFailure(JobState state) {
    Integer status = state.getLastStatus();
    if (state.getEndedRuns() > 1) {
      return "%d of the job's %d runs failed, so output may be lacking."
          .formatted(state.getFailedRuns(), state.getEndedRuns());
    } else if (status == null) {
      return "The job's run was killed, so output may be lacking.";
    } else if (status == 126 || status == 127) {
      return "The job's command could not be started (status %d).".formatted(status);
    }
    return "The job's command failed (status %d), so output may be lacking.".formatted(status);
  }
}
