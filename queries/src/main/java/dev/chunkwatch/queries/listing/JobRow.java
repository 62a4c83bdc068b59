package dev.chunkwatch.queries.listing;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.JobId;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A job, and the sums over its targets and alerts.
 *
 * @param targets how many of those that it wrote are in each state
 * @param severity the worst among its firing alerts
 */
public record JobRow(
    @JsonIgnore JobId id,
    State state,
    int activeRuns,
    int lostRuns,
    int failedRuns,
    int tasksToCome,
    @Nullable Integer lastStatus,
    @Nullable String user,
    @Nullable String schedulerJobId,
    @Nullable Instant startedAt,
    List<ExpectedFiles> progress,
    Map<TargetState, Integer> targets,
    long bytesWritten,
    long bytesAtRisk,
    @Nullable Severity severity,
    Instant updatedAt) {

  static final Comparator<JobRow> WORST_FIRST =
      Comparator.comparing(JobRow::severity, ListingSnapshot.SEVEREST_FIRST)
          .thenComparing(job -> job.state() != State.RUNNING)
          .thenComparing(JobRow::updatedAt, Comparator.reverseOrder())
          .thenComparing(JobRow::name);

  /**
   * A job is lost if its only runs are on silent nodes, failed if any run of its latest attempts
   * did, and pending if tasks of its array have yet to start.
   */
  public enum State {
    RUNNING,
    LOST,
    FAILED,
    PENDING,
    ENDED
  }

  /** How far it has come with the files that {@code --expect} names. */
  public record ExpectedFiles(String glob, long expected, long written) {}

  @JsonProperty
  public String name() {
    return id.name();
  }

  @JsonProperty
  public @Nullable String cluster() {
    return id.namedCluster();
  }

  static JobRow of(SiteListing.ListedJob job, List<TargetRow> written, List<Alert> alerts) {
    Map<TargetState, Integer> states = new EnumMap<>(TargetState.class);
    long bytes = 0;
    long unflushed = 0;
    boolean writing = false;
    Instant updated = Objects.requireNonNullElse(job.state().getChangedAt(), Instant.EPOCH);
    for (TargetRow row : written) {
      TargetSummary target = row.target();
      states.merge(target.state(), 1, Integer::sum);
      if (job.id().equals(target.jobId())) {
        bytes += target.bytesWritten();
        unflushed += row.bytesAtRisk();
        writing |= target.writers() > 0;
        updated = later(updated, target.updatedAt());
      }
    }
    JobState state = job.state();
    return new JobRow(
        job.id(),
        stateOf(state, writing),
        state.getActiveRuns(),
        state.getLostRuns(),
        state.getFailedRuns(),
        state.getTasksToCome(),
        state.getLastStatus(),
        state.getUser(),
        state.getSchedulerJob(),
        state.getStartedAt(),
        state.getProgress().stream()
            .map(
                files ->
                    new ExpectedFiles(files.getGlob(), files.getExpected(), files.getWritten()))
            .toList(),
        states,
        bytes,
        unflushed,
        ListingSnapshot.worstFiring(alerts),
        alerts.stream().map(Alert::getUpdatedAt).reduce(updated, JobRow::later));
  }

  private static State stateOf(JobState job, boolean writing) {
    if (job.getActiveRuns() > 0 || writing) {
      return State.RUNNING;
    } else if (job.getLostRuns() > 0) {
      return State.LOST;
    } else if (job.getFailedRuns() > 0) {
      return State.FAILED;
    }
    return job.getTasksToCome() > 0 ? State.PENDING : State.ENDED;
  }

  private static Instant later(Instant one, Instant other) {
    return one.isAfter(other) ? one : other;
  }
}
