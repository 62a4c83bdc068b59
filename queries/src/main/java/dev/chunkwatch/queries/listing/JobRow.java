package dev.chunkwatch.queries.listing;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.queries.status.MissingTasks;
import dev.chunkwatch.schemas.JobId;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A job, and the sums over its targets and alerts.
 *
 * @param tasksNeverRun the tasks of its arrays that have not started and never will
 * @param targets how many of those that it wrote are in each state
 * @param targetsByCondition the same, with their alerts counted in
 * @param severity the worst among its firing alerts
 */
public record JobRow(
    @JsonIgnore JobId id,
    @JsonIgnore SchedulerIds schedulerIds,
    State state,
    int activeRuns,
    int lostRuns,
    int endedRuns,
    int failedRuns,
    int tasksToCome,
    int tasksNeverRun,
    @Nullable Integer lastStatus,
    @Nullable String user,
    @Nullable String schedulerJobId,
    @Nullable Instant startedAt,
    List<ExpectedFiles> progress,
    Map<TargetState, Integer> targets,
    Map<TargetCondition, Integer> targetsByCondition,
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
   * did, pending if tasks of its array have yet to start, and incomplete if some never will.
   */
  public enum State {
    RUNNING,
    LOST,
    FAILED,
    PENDING,
    INCOMPLETE,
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

  /** The scheduler's ids for its latest submissions, oldest first. An array has one. */
  @JsonProperty
  public List<String> submissions() {
    return schedulerIds.submissions();
  }

  /** Those of a search's words that are among its ids, as one text to search in. */
  String idsAmong(String search) {
    return Arrays.stream(search.split("\\s+", -1))
        .filter(schedulerIds::contains)
        .collect(joining(" "));
  }

  static JobRow of(ListedJob job, List<TargetRow> written, List<Alert> alerts) {
    Map<TargetState, Integer> states = new EnumMap<>(TargetState.class);
    Map<TargetCondition, Integer> conditions = new EnumMap<>(TargetCondition.class);
    Map<String, Long> atRisk = new HashMap<>();
    alerts.stream()
        .collect(groupingBy(Alert::getKey))
        .forEach((key, ofTarget) -> atRisk.put(key, TargetRow.bytesAtRisk(ofTarget)));
    long bytes = 0;
    boolean writing = false;
    Instant updated = Objects.requireNonNullElse(job.state().getChangedAt(), Instant.EPOCH);
    for (TargetRow row : written) {
      TargetSummary target = row.target();
      if (job.renamed().contains(target.key())) {
        continue;
      }
      states.merge(target.state(), 1, Integer::sum);
      conditions.merge(row.condition(), 1, Integer::sum);
      boolean wroteLast = job.id().equals(target.writerJob());
      bytes +=
          job.bytesByTarget().getOrDefault(target.key(), wroteLast ? target.bytesWritten() : 0);
      if (wroteLast && !target.removed()) {
        atRisk.merge(target.key(), target.unflushedBytes(), Math::max);
        writing |= target.writers() > 0;
        updated = later(updated, target.updatedAt());
      }
    }
    JobState state = job.state();
    return new JobRow(
        job.id(),
        new SchedulerIds(state),
        stateOf(state, writing),
        state.getActiveRuns(),
        state.getLostRuns(),
        state.getEndedRuns(),
        state.getFailedRuns(),
        state.getTasksToCome(),
        state.getTasksToCome() > 0 ? 0 : MissingTasks.in(state.getArrays()),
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
        conditions,
        bytes,
        atRisk.values().stream().mapToLong(Long::longValue).sum(),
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
    } else if (job.getTasksToCome() > 0) {
      return State.PENDING;
    }
    return MissingTasks.in(job.getArrays()) > 0 ? State.INCOMPLETE : State.ENDED;
  }

  private static Instant later(Instant one, Instant other) {
    return one.isAfter(other) ? one : other;
  }
}
