package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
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

  /** The offset of its first event; negative for a name that no job has had. */
  long firstOffset = -1;

  /** Runs that have not ended, on nodes that are not lost. */
  public int activeRuns;

  /** Runs that have not ended as far as is known, on nodes that are. */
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

  /** How many {@link ExpectedFiles} it has, and for how many of them a census is out. */
  int expectations;

  int censuses;

  /** By glob, as release 0.1.0 stored them. {@link ExpectedFiles} moves them out. */
  final NavigableMap<String, Expected> expected = new TreeMap<>();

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

  /** Files that the job is meant to leave. */
  public static final class Expected {
    public long count;
    public long written;

    /** The task that named them, as {@link TaskAttempts#indexOf} has it; null once several have. */
    public @Nullable String task;

    /** Whether a census is out. The job has not settled until it is back. */
    public boolean counting;
  }

  /** To read; a fresh one if nothing is known. */
  public static TrackedJob of(RuleContext step) {
    return Objects.requireNonNullElseGet(step.rows().get(TABLE), TrackedJob::new);
  }

  public static TrackedJob edit(RuleContext step) {
    return step.rows().edit(TABLE, TrackedJob::new);
  }

  /** How many tasks of its arrays have yet to start. The gap before one can be hours long. */
  public int tasksToCome() {
    return arrays.stream().mapToInt(TaskArray::toCome).sum();
  }

  /** Whether the run belongs to an array whose size is known. */
  public boolean knowsArrayOf(Writer run) {
    return arrays.stream().anyMatch(array -> array.isOf(run));
  }

  /** Whether no run is known to follow this one. */
  public boolean mayEndWith(Writer run) {
    return tasksToCome() == 0 && (run.getTask() == null || knowsArrayOf(run));
  }

  /** Tells a fact to each target that a run wrote. */
  public static void tellTargets(RuleContext step, String run, Object fact) {
    RecentRuns.targetsOf(step, run)
        .forEach(
            (target, written) -> {
              if (written) {
                step.tell(Key.parse(target), fact);
              }
            });
  }
}
