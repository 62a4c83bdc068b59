package dev.chunkwatch.cli.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.TaskState;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.journal.JobVariables;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/**
 * Tells whether the tasks that a job's arrays still lack will ever come. One that was cancelled, or
 * failed before its {@code run}, leaves no trace in the log.
 */
final class ArrayEnd {
  private static final int SQUEUE_SECONDS = 5;

  private final JobView job;
  private boolean presumed;

  /** With {@code expecting} the user asks for the final count, and so says that all is over. */
  ArrayEnd(JobView job, boolean expecting) {
    this.job = job;
    presumed = expecting || Environment.variable("SLURM_JOB_DEPENDENCY").isPresent();
  }

  /** A task must not wait for its siblings: they may be waiting for its place. */
  boolean isAskedByATask() {
    return Optional.ofNullable(JobVariables.own(System.getenv()).get("SLURM_ARRAY_JOB_ID"))
        .filter(submissions(array -> true)::contains)
        .isPresent();
  }

  /** Whether tasks are missing that will never start. */
  boolean hasComeEarly() throws InterruptedException {
    List<String> arrays =
        submissions(array -> !array.getOver() && array.getStarted() < array.getTasks().getCount());
    if (arrays.isEmpty() || isAskedByATask()) {
      return false;
    }
    Optional<Boolean> answer = haveLeftTheQueue(arrays);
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
        && !haveLeftTheQueue(arrays).orElse(true);
  }

  private List<String> submissions(Predicate<JobArray> wanted) {
    return job.arrays().stream().filter(wanted).map(JobArray::getSubmission).toList();
  }

  /** Empty if Slurm cannot tell. */
  private static Optional<Boolean> haveLeftTheQueue(List<String> arrays)
      throws InterruptedException {
    ProcessBuilder command =
        new ProcessBuilder(
                "squeue",
                "--noheader",
                "--all",
                "--format=%i",
                "--jobs=" + String.join(",", arrays))
            .redirectErrorStream(true);
    // A user's standing filters would hide tasks.
    command.environment().keySet().removeIf(name -> name.startsWith("SQUEUE_"));
    try {
      Process squeue = command.start();
      try {
        return interpret(squeue);
      } finally {
        squeue.destroyForcibly();
      }
    } catch (IOException | ExecutionException | TimeoutException e) {
      return Optional.empty();
    }
  }

  private static Optional<Boolean> interpret(Process squeue)
      throws InterruptedException, ExecutionException, TimeoutException {
    FutureTask<byte[]> output = new FutureTask<>(squeue.getInputStream()::readAllBytes);
    new Thread(output, "squeue").start();
    String answer = new String(output.get(SQUEUE_SECONDS, TimeUnit.SECONDS), UTF_8);
    if (squeue.waitFor(1, TimeUnit.SECONDS) && squeue.exitValue() == 0) {
      return Optional.of(answer.lines().noneMatch(line -> line.matches("[0-9].*")));
    }
    // Slurm forgets a job some minutes after its end.
    return answer.contains("Invalid job id") ? Optional.of(true) : Optional.empty();
  }
}
