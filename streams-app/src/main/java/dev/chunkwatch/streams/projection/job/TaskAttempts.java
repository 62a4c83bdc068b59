package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.TaskRange;
import dev.chunkwatch.avro.TaskState;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.node.NodePauses;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the latest attempt at each task of a job, and how far its arrays have come. A job that is
 * no array is its own only task.
 *
 * <p>A run begins a new attempt if it comes of another submission or a requeue, and none of the
 * task's runs is active. So the steps and ranks of one scheduler job are one attempt. A scheduler
 * never runs one job twice at once, so a requeue also ends the runs that only seem to be active.
 */
public final class TaskAttempts implements Rule {
  private static final String WHOLE_JOB = "";
  private static final int MAX_ARRAYS = 16;

  /** By index. */
  private static final Table<Task> TASKS = new Table<>("task", Task.class);

  /** Counts are of the attempt's runs. */
  static final class Task {
    int attempt;
    String submission = "";

    /** The attempt as its writers count, within the submission. */
    int schedulerAttempt;

    /** The offset at which its submission's first run began; negative before any. */
    long since = -1;

    /** When its latest run began, by the broker's clock. */
    long startedAt;

    int active;
    int lost;
    int ended;
    int failed;

    void end(boolean wasLost, boolean hasFailed) {
      active -= wasLost ? 0 : 1;
      lost -= wasLost ? 1 : 0;
      ended++;
      failed += hasFailed ? 1 : 0;
    }

    /** A negative number of runs have come back. */
    void lose(int runs) {
      active -= runs;
      lost += runs;
    }

    private TaskState state() {
      if (active > 0) {
        return TaskState.RUNNING;
      } else if (lost > 0) {
        return TaskState.LOST;
      }
      return failed > 0 ? TaskState.FAILED : TaskState.SUCCEEDED;
    }
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    job.onEvent(RunStart.class, TaskAttempts::start);
    job.on(Settle.class, TaskAttempts::settle);
    job.on(Signal.Expiring.class, (step, expiring) -> withdraw(step));
  }

  /** Changes a run's task, and publishes what that alters. */
  static void change(RuleContext step, Writer run, Consumer<Task> change) {
    String index = indexOf(run);
    Task task = step.rows().edit(TASKS, index, Task::new);
    JobTask before = recordOf(index, task);
    change.accept(task);
    JobTask after = recordOf(index, task);
    if (!after.equals(before)) {
      publish(step, index, after);
    }
  }

  private static void start(RuleContext step, WriterEvent<RunStart> act) {
    endReplacedRuns(step, act);
    change(
        step,
        act.writer(),
        task -> {
          Writer run = act.writer();
          boolean submitted = task.since < 0 || !task.submission.equals(run.getSubmission());
          if (task.active == 0 && (submitted || run.getAttempt() > task.schedulerAttempt)) {
            beginAttempt(step, task, act);
          }
          if (submitted) {
            countInArrays(step, act, task.since);
            task.submission = run.getSubmission();
            task.since = step.offset();
            task.schedulerAttempt = 0;
          }
          task.schedulerAttempt = Math.max(task.schedulerAttempt, run.getAttempt());
          // The scheduler also counts attempts that never came as far as a run.
          task.attempt = Math.max(task.attempt, run.getAttempt());
          task.active++;
          task.startedAt = Math.max(task.startedAt, act.time().toEpochMilli());
          AttemptNumbers.number(step, run, task.attempt);
        });
  }

  /** Their agent was killed with them, and their ends may be shipped later or never. */
  private static void endReplacedRuns(RuleContext step, WriterEvent<RunStart> act) {
    Writer next = act.writer();
    Task task = step.rows().get(TASKS, indexOf(next));
    if (task == null
        || task.active == 0
        || act.time().toEpochMilli() < task.startedAt
        || (task.submission.equals(next.getSubmission())
            && next.getAttempt() <= task.schedulerAttempt)) {
      return;
    }
    for (TrackedJob.Run run : step.rows().all(TrackedJob.RUNS).values()) {
      if (!run.lost() && NodePauses.replaces(step, next, run.writer())) {
        step.tell(
            Key.node(run.writer().getNode()), new SuspensionReport(null, Suspension.NOT_SUSPENDED));
        JobLifecycle.remove(step, run);
        TrackedJob.edit(step).activeRuns--;
        change(step, run.writer(), same -> same.active--);
      }
    }
  }

  private static void beginAttempt(RuleContext step, Task task, WriterEvent<RunStart> act) {
    TrackedJob job = TrackedJob.edit(step);
    job.endedRuns -= task.ended;
    job.failedRuns -= task.failed;
    job.lastStatus = job.endedRuns == 0 ? null : job.lastStatus;
    task.ended = 0;
    task.failed = 0;
    if (++task.attempt > 1) {
      step.signal(new Signal.NewAttempt(act.writer(), act.body()));
    }
  }

  private static void countInArrays(RuleContext step, WriterEvent<RunStart> act, long lastStarted) {
    Writer run = act.writer();
    if (run.getTask() == null) {
      return;
    }
    List<TaskArray> arrays = TrackedJob.edit(step).arrays;
    TaskRange range = act.body().getTasks();
    if (range != null && !TrackedJob.of(step).knowsArrayOf(run)) {
      arrays.add(TaskArray.of(run.getSubmission(), range, step.offset()));
      if (arrays.size() > MAX_ARRAYS) {
        arrays.remove(0);
      }
    }
    arrays.forEach(array -> array.count(run, lastStarted));
  }

  private static void settle(RuleContext step, Settle settle) {
    if (settle.getOver() && TrackedJob.of(step).tasksToCome() > 0) {
      TrackedJob.edit(step).arrays.forEach(TaskArray::end);
    }
  }

  private static void withdraw(RuleContext step) {
    step.rows().all(TASKS).keySet().forEach(index -> publish(step, index, null));
  }

  /** The task's index, or a name that stands for the whole of a job that is no array. */
  public static String indexOf(Writer run) {
    return Objects.requireNonNullElse(run.getTask(), WHOLE_JOB);
  }

  private static JobTask recordOf(String index, Task task) {
    return new JobTask(index, task.attempt, task.state(), task.since);
  }

  private static void publish(RuleContext step, String index, @Nullable JobTask task) {
    if (!index.equals(WHOLE_JOB)) {
      String key = Topics.jobTargetKey(step.key().name(), "task " + index);
      step.publish(new EngineOutput.JobChange(key, task));
    }
  }
}
