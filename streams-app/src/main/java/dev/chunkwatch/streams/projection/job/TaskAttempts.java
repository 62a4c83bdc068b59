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
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.node.NodePauses;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Keeps the latest attempt at each task of a job, and how far its arrays have come. A job that is
 * no array is its own only task.
 *
 * <p>A run begins a new attempt if it comes of another submission or a requeue, and none of the
 * task's runs is active. So the steps and ranks of one scheduler job are one attempt. A scheduler
 * never runs one job twice at once, so a requeue also ends the runs that only seem to be active.
 */
public final class TaskAttempts implements Projection {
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

    /** Counts runs as lost, or with a negative number as back. */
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
  public void register(Reactions<ProjectionContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.onEvent(RunStart.class, TaskAttempts::start);
    job.on(Settle.class, TaskAttempts::settle);
  }

  /** Changes a run's task, and signals the change if users can see it. */
  static void change(ProjectionContext context, Writer run, Consumer<Task> change) {
    String index = indexOf(run);
    Task task = context.rows().edit(TASKS, index, Task::new);
    JobTask before = recordOf(index, task);
    change.accept(task);
    JobTask after = recordOf(index, task);
    if (!after.equals(before) && !index.equals(WHOLE_JOB)) {
      context.signal(new Signal.TaskChanged(index, after));
    }
  }

  private static void start(ProjectionContext context, WriterEvent<RunStart> event) {
    endReplacedRuns(context, event);
    change(
        context,
        event.writer(),
        task -> {
          Writer run = event.writer();
          boolean submitted = task.since < 0 || !task.submission.equals(run.getSubmission());
          if (task.active == 0 && (submitted || run.getAttempt() > task.schedulerAttempt)) {
            beginAttempt(context, task, event);
          }
          if (submitted) {
            countInArrays(context, event, task.since);
            task.submission = run.getSubmission();
            task.since = context.offset();
            task.schedulerAttempt = 0;
          }
          task.schedulerAttempt = Math.max(task.schedulerAttempt, run.getAttempt());
          // The scheduler also counts attempts that never came as far as a run.
          task.attempt = Math.max(task.attempt, run.getAttempt());
          task.active++;
          task.startedAt = Math.max(task.startedAt, event.time().toEpochMilli());
          AttemptNumbers.number(context, run, task.attempt);
        });
  }

  /** Ends the runs that a requeue replaces. Their own ends may be shipped later or never. */
  private static void endReplacedRuns(ProjectionContext context, WriterEvent<RunStart> event) {
    Writer next = event.writer();
    Task task = context.rows().get(TASKS, indexOf(next));
    if (task == null
        || task.active == 0
        || event.time().toEpochMilli() < task.startedAt
        || (task.submission.equals(next.getSubmission())
            && next.getAttempt() <= task.schedulerAttempt)) {
      return;
    }
    for (TrackedJob.Run run : context.rows().all(TrackedJob.RUNS).values()) {
      if (!run.lost() && NodePauses.replaces(context, next, run.writer())) {
        context.tell(
            Key.node(run.writer().getNode()), new SuspensionReport(null, Suspension.NOT_SUSPENDED));
        JobLifecycle.remove(context, run);
        TrackedJob.edit(context).activeRuns--;
        change(context, run.writer(), same -> same.active--);
      }
    }
  }

  private static void beginAttempt(
      ProjectionContext context, Task task, WriterEvent<RunStart> event) {
    TrackedJob job = TrackedJob.edit(context);
    job.endedRuns -= task.ended;
    job.failedRuns -= task.failed;
    job.lastStatus = job.endedRuns == 0 ? null : job.lastStatus;
    task.ended = 0;
    task.failed = 0;
    if (++task.attempt > 1) {
      context.signal(new Signal.NewAttempt(event.writer(), event.body()));
    }
  }

  private static void countInArrays(
      ProjectionContext context, WriterEvent<RunStart> event, long lastStarted) {
    Writer run = event.writer();
    if (run.getTask() == null) {
      return;
    }
    List<TaskArray> arrays = TrackedJob.edit(context).arrays;
    TaskRange range = event.body().getTasks();
    if (range != null && !TrackedJob.of(context).knowsArrayOf(run)) {
      arrays.add(TaskArray.of(run.getSubmission(), range, context.offset()));
      if (arrays.size() > MAX_ARRAYS) {
        arrays.remove(0);
      }
    }
    arrays.forEach(array -> array.count(run, lastStarted));
  }

  private static void settle(ProjectionContext context, Settle settle) {
    if (settle.getOver() && TrackedJob.of(context).tasksToCome() > 0) {
      TrackedJob.edit(context).arrays.forEach(TaskArray::end);
    }
  }

  /** The task's index, or a name that stands for the whole of a job that is no array. */
  static String indexOf(Writer run) {
    return Objects.requireNonNullElse(run.getTask(), WHOLE_JOB);
  }

  private static JobTask recordOf(String index, Task task) {
    return new JobTask(index, task.attempt, task.state(), task.since);
  }

  /** The latest attempt at a job that is no array, or else 0. */
  static int ofWholeJob(RuleContext context) {
    Task task = context.rows().get(TASKS, WHOLE_JOB);
    return task == null ? 0 : task.attempt;
  }

  /** The indices of the array tasks that have started. */
  public static List<String> indices(RuleContext context) {
    return context.rows().all(TASKS).keySet().stream()
        .filter(index -> !index.equals(WHOLE_JOB))
        .toList();
  }
}
