package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.TaskState;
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
  private final CallerHost host;
  private final Optional<String> ownArray;

  /** What to assume if the scheduler cannot be asked. */
  private boolean presumedOver;

  /** With {@code expecting} the user asks for the final count, and so says that all is over. */
  ArrayCompletion(JobView job, CallerHost host, boolean expecting) throws InterruptedException {
    this.job = job;
    this.host = host;
    ownArray = ownArray();
    presumedOver = expecting || job.caller().variables().containsKey("SLURM_JOB_DEPENDENCY");
  }

  /** A task must not wait for its siblings: they may be queued until it ends. */
  boolean isAskedByATask() {
    return ownArray.filter(submissions(array -> true)::contains).isPresent();
  }

  /** Whether tasks are missing that will never start. */
  boolean hasEndedEarly() throws InterruptedException {
    List<String> arrays =
        submissions(array -> !array.getOver() && array.getStarted() < array.getTasks().getCount());
    if (arrays.isEmpty() || isAskedByATask()) {
      return false;
    }
    Optional<Boolean> answer = host.haveLeftTheQueue(arrays);
    // A Slurm that has answered once is only slow the next time.
    presumedOver &= answer.isEmpty();
    return answer.orElse(presumedOver);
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
        && !host.haveLeftTheQueue(arrays).orElse(true);
  }

  /**
   * The array that the caller is a task of. A job that a task submitted inherits that task's
   * variables, so the scheduler is asked unless an enclosing run has already checked.
   */
  private Optional<String> ownArray() throws InterruptedException {
    Map<String, String> own = job.caller().variables();
    String array = own.get("SLURM_ARRAY_JOB_ID");
    String id = own.get("SLURM_JOB_ID");
    boolean inherited =
        array != null && id != null && !own.containsKey("CHUNKWATCH_ARRAY") && host.deniesArray(id);
    return inherited ? Optional.empty() : Optional.ofNullable(array);
  }

  private List<String> submissions(Predicate<JobArray> wanted) {
    return job.arrays().stream().filter(wanted).map(JobArray::getSubmission).toList();
  }
}
