package dev.chunkwatch.queries.status;

import static java.util.stream.Collectors.joining;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.SchedulerId;
import dev.chunkwatch.schemas.Shell;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** Finds the job that a scheduler's id stands for, where no job has that id as its name. */
public record JobSearch(RecordSource source, JobLookup lookup) {
  private static final int MAX_CHOICES = 5;

  /**
   * Empty if the lookup names a job, or no job ran under such an id.
   *
   * @throws QueryException if several did
   */
  public Optional<JobId> bySchedulerId() {
    List<JobId> found = withSchedulerId();
    if (found.size() > 1) {
      String problem = "%d jobs ran under the id %s".formatted(found.size(), lookup.name());
      throw new QueryException(
          found.stream()
              .limit(MAX_CHOICES)
              .map(job -> " --job=" + Shell.quote(job.name()) + JobQuery.of(job).flags())
              .collect(joining(" or", problem + "; to choose, give", "")));
    }
    return found.stream().findFirst();
  }

  /** Whether any job has this name or id. */
  public boolean findsAny() {
    var named = RecordQuery.of(RecordType.JOBS, List.of(lookup.name()));
    return !lookup.candidates(owners(states(named, any -> true), any -> true)).isEmpty()
        || !withSchedulerId().isEmpty();
  }

  /** Tries the cheapest read first: most jobs are named by their number. */
  private List<JobId> withSchedulerId() {
    SchedulerId id = SchedulerId.parse(lookup.name()).orElse(null);
    if (id == null) {
      return List.of();
    }
    var likely =
        states(RecordQuery.of(RecordType.JOBS, List.of(lookup.name(), id.number())), any -> true);
    if (!lookup.candidates(owners(likely, any -> true)).isEmpty()) {
      return List.of();
    }
    List<JobId> found = lookup.candidatesOfAnyName(owners(likely, id::names));
    if (found.isEmpty()) {
      var all = states(RecordQuery.all(RecordType.JOBS), id::names);
      found = lookup.candidatesOfAnyName(owners(all, any -> true));
    }
    return found.isEmpty() ? lookup.candidatesOfAnyName(ownersOfAlerts(id)) : found;
  }

  /** A job's state has the number of only its latest task, but an alert has its own task's. */
  private Map<JobId, String> ownersOfAlerts(SchedulerId id) {
    Map<JobId, String> owners = new HashMap<>();
    try (var alerts = new AlertQueries(source).open(AlertQueries.query(null, null), id::names)) {
      for (Alert alert : alerts.values()) {
        JobId.of(alert).ifPresent(job -> owners.put(job, Objects.toString(alert.getUser(), "")));
      }
    }
    return owners;
  }

  /** Leaves out the states of jobs that were only asked about. */
  private Map<String, JobRecord> states(RecordQuery<JobRecord> query, Predicate<JobState> wanted) {
    Predicate<JobRecord> kept =
        record ->
            record.getBody() instanceof JobState state
                && state.getFirstOffset() >= 0
                && wanted.test(state);
    try (var records = new LatestRecords<>(source, query, one -> kept.test(one) ? one : null)) {
      return records.byKey();
    }
  }

  private static Map<JobId, String> owners(
      Map<String, JobRecord> states, Predicate<JobState> wanted) {
    Map<JobId, String> owners = new HashMap<>();
    states.forEach(
        (key, record) -> {
          if (record.getBody() instanceof JobState state && wanted.test(state)) {
            owners.put(JobId.parse(key), Objects.toString(state.getUser(), ""));
          }
        });
    return owners;
  }
}
