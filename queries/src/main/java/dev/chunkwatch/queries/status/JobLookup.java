package dev.chunkwatch.queries.status;

import static java.util.stream.Collectors.joining;

import dev.chunkwatch.journal.JobVariables;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides which job a name means: the caller's own, or else the only one. A caller inside a job
 * gets another user's or cluster's only by a flag, since a gate must not pass on the success of
 * somebody else's job.
 */
public final class JobLookup {
  private static final int MAX_CHOICES = 5;

  private final JobQuery asked;
  private final String name;
  private final Caller caller;
  private final @Nullable String callersCluster;
  private final boolean insideAJob;
  private final boolean insideARun;

  public JobLookup(JobQuery asked, Caller caller) {
    this.asked = asked;
    this.caller = caller;
    name = Objects.requireNonNull(asked.name());
    Map<String, String> own = caller.variables();
    String ofRun = name.equals(own.get("CHUNKWATCH_JOB")) ? own.get("CHUNKWATCH_CLUSTER") : null;
    callersCluster = ofRun != null ? ofRun : own.get("SLURM_CLUSTER_NAME");
    insideARun = own.containsKey("CHUNKWATCH_RUN") && name.equals(own.get("CHUNKWATCH_JOB"));
    insideAJob = ofRun != null || JobVariables.allocation(own).isPresent();
  }

  /** For this process, with no flags. */
  public static JobLookup of(String name) {
    return of(name, Caller.ofThisProcess());
  }

  /** With no flags. */
  public static JobLookup of(String name, Caller caller) {
    return new JobLookup(new JobQuery(name, null, null), caller);
  }

  Caller caller() {
    return caller;
  }

  String name() {
    return name;
  }

  /** Whether the caller is inside a run of the job that it asks about. */
  boolean isAskedByARun() {
    return insideARun
        && isCallers(user())
        && (asked.cluster() == null || asked.cluster().equals(callersCluster));
  }

  boolean isCallers(String user) {
    return caller.user().equals(user);
  }

  /** The user that the flag names, or else the caller. */
  public String user() {
    return Objects.requireNonNullElse(asked.user(), caller.user());
  }

  /** The job that the flags name, with the caller's user and cluster for what they leave open. */
  public JobId presumed() {
    String cluster = asked.cluster() != null ? asked.cluster() : callersCluster;
    return new JobId(name, user(), Objects.requireNonNullElse(cluster, JobId.NO_CLUSTER));
  }

  /**
   * The jobs that the name may mean.
   *
   * @param owners each known job's user
   */
  List<JobId> candidates(Map<JobId, String> owners) {
    return candidates(name, owners);
  }

  private List<JobId> candidates(@Nullable String named, Map<JobId, String> owners) {
    List<JobId> own = ofUser(named, user(), owners);
    return own.isEmpty() && asked.user() == null && !insideAJob ? ofUser(named, null, owners) : own;
  }

  /** Chooses by user and cluster alone, among jobs that were found by a scheduler's id. */
  List<JobId> candidatesOfAnyName(Map<JobId, String> owners) {
    return candidates(null, owners);
  }

  /** Empty if no job matches. Throws if it takes a flag to tell which is meant. */
  public Optional<JobId> choose(Map<JobId, String> owners) {
    List<JobId> candidates = candidates(owners);
    if (candidates.size() == 1) {
      return Optional.of(candidates.get(0));
    }
    List<JobId> choices = candidates.isEmpty() ? asked.among(owners) : candidates;
    if (choices.isEmpty()) {
      return Optional.empty();
    }
    String problem =
        candidates.isEmpty()
            ? "you have no job named '%s' here".formatted(name)
            : "%d jobs are named '%s'".formatted(candidates.size(), name);
    throw new QueryException(
        choices.stream()
            .limit(MAX_CHOICES)
            .map(job -> JobQuery.of(job).flags())
            .collect(joining(" or", problem + "; to choose, add", "")));
  }

  /** In a cluster, a job that began outside any is second best, as it may have led to this one. */
  private List<JobId> ofUser(
      @Nullable String named, @Nullable String user, Map<JobId, String> owners) {
    if (asked.cluster() != null || callersCluster == null) {
      return new JobQuery(named, user, asked.cluster()).among(owners);
    }
    Map<JobId, String> near = new HashMap<>(owners);
    near.keySet()
        .removeIf(job -> job.namedCluster() != null && !job.cluster().equals(callersCluster));
    List<JobId> all = new JobQuery(named, user, null).among(near);
    List<JobId> here = all.stream().filter(job -> job.cluster().equals(callersCluster)).toList();
    return here.isEmpty() ? all : here;
  }
}
