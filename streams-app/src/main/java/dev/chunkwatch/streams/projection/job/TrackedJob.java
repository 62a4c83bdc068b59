package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What is known of one job. {@link JobLifecycle} keeps it. */
public final class TrackedJob {
  /** By the run's id. */
  public static final Table<Run> RUNS = new Table<>("run", Run.class);

  /** By the target's key. */
  public static final Table<Member> MEMBERS = new Table<>("member", Member.class);

  private static final Table<TrackedJob> TABLE = new Table<>("job", TrackedJob.class);

  private static final int MAX_SUBMISSIONS = 16;

  /** The offset of its first event; negative for a name that no job has had. */
  long firstOffset = -1;

  /** Runs that have not ended, on nodes that are not lost. */
  int activeRuns;

  /** Runs that are not known to have ended, on lost nodes. */
  int lostRuns;

  int endedRuns;
  int failedRuns;
  @Nullable Integer lastStatus;
  @Nullable String user;
  @Nullable String schedulerJob;

  /** By the broker's clock, in milliseconds. */
  long startedAt;

  long changedAt;

  /** Oldest first. */
  final List<TaskArray> arrays = new ArrayList<>();

  /** The scheduler's ids for the latest submissions, oldest first. */
  private final List<String> submissions = new ArrayList<>();

  /** How many {@link ExpectedFiles} it has, and for how many of them a census is awaited. */
  int expectations;

  int censuses;

  /** By glob, as release 0.1.0 stored them. {@link ExpectedFiles} migrates them. */
  final NavigableMap<String, ExpectedFiles.Expected> expected = new TreeMap<>();

  /** A {@code run} that has not ended. */
  public record Run(Writer writer, boolean lost) {}

  /**
   * A target that the job has worked on, last in that run.
   *
   * @param writtenIn the run that wrote it last; null if none has, or if it is gone
   * @param task the task that wrote it; null if none has, or more than one
   */
  public record Member(
      String run, boolean written, @Nullable String writtenIn, @Nullable String task) {
    private static final Member NONE = new Member("", false, null, null);

    /** What a target is to the job once a writer has worked on it. */
    static Member after(@Nullable Member known, Writer writer, boolean writing) {
      Member old = Objects.requireNonNullElse(known, NONE);
      String run = writer.getRun();
      if (!writing) {
        return new Member(run, old.written, old.writtenIn, old.task);
      }
      boolean alone = !old.written || Objects.equals(old.task, writer.getTask());
      return new Member(run, true, run, alone ? writer.getTask() : null);
    }
  }

  /** For reading. It is empty if nothing is known. */
  public static TrackedJob of(RuleContext context) {
    return Objects.requireNonNullElseGet(context.rows().get(TABLE), TrackedJob::new);
  }

  static TrackedJob edit(ProjectionContext context) {
    return context.rows().edit(TABLE, TrackedJob::new);
  }

  /** How many tasks of its arrays have yet to start. The gap before one can be hours long. */
  public int tasksToCome() {
    return arrays.stream().mapToInt(TaskArray::toCome).sum();
  }

  /** Notes the id under which the scheduler knows a run's job or array, if there is one. */
  void noteSubmission(Writer run) {
    // What follows a slash tells the executions of one PBS job apart.
    String id = run.getSubmission().replaceFirst("/.*", "");
    boolean scheduled = run.getSchedulerJob() != null || run.getTask() != null;
    if (scheduled && !id.isEmpty() && !submissions.contains(id)) {
      submissions.add(id);
      if (submissions.size() > MAX_SUBMISSIONS) {
        submissions.remove(0);
      }
    }
  }

  /** Whether the run belongs to an array whose size is known. */
  boolean knowsArrayOf(Writer run) {
    return arrays.stream().anyMatch(array -> array.isOf(run));
  }

  /** Whether no run is known to follow this one. */
  boolean mayEndWith(Writer run) {
    return tasksToCome() == 0 && (run.getTask() == null || knowsArrayOf(run));
  }

  /** Whether a run of its latest attempt has failed. */
  public boolean hasFailedRuns() {
    return failedRuns > 0;
  }

  public int activeRuns() {
    return activeRuns;
  }

  /** Whether any event of a job with this name has come. */
  public boolean hasBegun() {
    return firstOffset >= 0;
  }

  /** The {@code run} process itself, of which a writer on another host is only a branch. */
  public static Writer runOf(RuleContext context, Writer writer) {
    Run run = context.rows().get(RUNS, writer.getRun());
    return run == null ? writer : run.writer();
  }

  /** The job as the jobs topic has it. {@code settled} is the id of a Settle that this answers. */
  public static JobState toRecord(RuleContext context, @Nullable String settled) {
    TrackedJob job = of(context);
    boolean begun = job.hasBegun();
    return new JobState(
        job.activeRuns,
        ExpectedFiles.progress(context),
        settled,
        job.firstOffset,
        job.lostRuns,
        job.user,
        job.schedulerJob,
        begun ? Instant.ofEpochMilli(job.startedAt) : null,
        begun ? Instant.ofEpochMilli(job.changedAt) : null,
        job.endedRuns,
        job.failedRuns,
        job.lastStatus,
        job.arrays.stream().map(TaskArray::toRecord).toList(),
        job.tasksToCome(),
        List.copyOf(job.submissions),
        TaskAttempts.ofWholeJob(context));
  }
}
