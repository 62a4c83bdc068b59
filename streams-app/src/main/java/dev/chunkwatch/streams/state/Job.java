package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What is known of one job. {@link Jobs} keeps it. */
public final class Job {
  /** By the run's id. */
  public static final Table<Run> RUNS = new Table<>("run", Run.class);

  /** By the target's key. */
  public static final Table<Member> MEMBERS = new Table<>("member", Member.class);

  private static final Table<Job> TABLE = new Table<>("job", Job.class);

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

  /** By glob. */
  public final NavigableMap<String, Expected> expected = new TreeMap<>();

  /** A {@code run} that has not ended. */
  public record Run(Writer writer, boolean lost) {}

  /**
   * A target that the job has worked on, last in that run.
   *
   * @param writtenIn the run that wrote it last; null if none has, or if it is gone
   */
  public record Member(String run, boolean written, @Nullable String writtenIn) {}

  /** Files that the job is meant to leave. */
  public static final class Expected {
    public long count;
    public long written;

    /** Whether a census is out. The job has not settled until it is back. */
    public boolean counting;
  }

  /** To read; a fresh one if nothing is known. */
  public static Job of(Step step) {
    return Objects.requireNonNullElseGet(step.rows().get(TABLE), Job::new);
  }

  public static Job edit(Step step) {
    return step.rows().edit(TABLE, Job::new);
  }

  /** Tells a fact to each target that a run wrote. */
  public static void tellTargets(Step step, String run, Object fact) {
    step.rows()
        .all(MEMBERS)
        .forEach(
            (target, member) -> {
              if (member.written() && member.run().equals(run)) {
                step.tell(Key.parse(target), fact);
              }
            });
  }
}
