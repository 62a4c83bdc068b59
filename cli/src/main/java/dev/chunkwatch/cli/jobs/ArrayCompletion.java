package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.TaskState;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.journal.JobVariables;
import dev.chunkwatch.revalidator.suspension.SchedulerClient;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Tells whether the tasks that a job's arrays still lack will ever come. One that was cancelled, or
 * failed before its {@code run}, leaves no trace in the log.
 */
final class ArrayCompletion {

  private final JobView job;
  private final Optional<String> ownArray;
  private boolean presumed;

  /** With {@code expecting} the user asks for the final count, and so says that all is over. */
  ArrayCompletion(JobView job, boolean expecting) throws InterruptedException {
    ownArray = ownArray();
    this.job = job;
    presumed = expecting || Environment.variable("SLURM_JOB_DEPENDENCY").isPresent();
  }

  /** A task must not wait for its siblings: they may be waiting for its place. */
  boolean isAskedByATask() {
    return ownArray.filter(submissions(array -> true)::contains).isPresent();
  }

  /** Whether tasks are missing that will never start. */
  boolean hasComeEarly() throws InterruptedException {
    List<String> arrays =
        submissions(array -> !array.getOver() && array.getStarted() < array.getTasks().getCount());
    if (arrays.isEmpty() || isAskedByATask()) {
      return false;
    }
    Optional<Boolean> answer = new SchedulerClient().haveLeftTheQueue(arrays);
    // A Slurm that has answered once is only slow the next time.
    presumed &= answer.isEmpty();
    return answer.orElse(presumed);
  }

  /** Whether a task that seems to have failed may be waiting for its next attempt. */
  boolean mayBeRequeued() throws InterruptedException {
    List<String> arrays = submissions(array -> !array.getOver());
    return !arrays.isEmpty()
        && job.tasksToCome() == 0
        && !isAskedByATask()
        && job.all(JobTask.class).stream()
            .anyMatch(
                task -> task.getState() == TaskState.FAILED || task.getState() == TaskState.LOST)
        && !new SchedulerClient().haveLeftTheQueue(arrays).orElse(true);
  }

  /** A job that a task submitted has that task's variables. A run around us has told them apart. */
  private static Optional<String> ownArray() throws InterruptedException {
    Map<String, String> own = JobVariables.own(System.getenv());
    String array = own.get("SLURM_ARRAY_JOB_ID");
    String id = own.get("SLURM_JOB_ID");
    boolean inherited =
        array != null
            && id != null
            && !own.containsKey("CHUNKWATCH_ARRAY")
            && new SchedulerClient().deniesArray(id);
    return inherited ? Optional.empty() : Optional.ofNullable(array);
  }

  private List<String> submissions(Predicate<JobArray> wanted) {
    return job.arrays().stream().filter(wanted).map(JobArray::getSubmission).toList();
  }
}
