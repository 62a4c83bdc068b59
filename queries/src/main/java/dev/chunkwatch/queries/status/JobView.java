package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.LogSpan;
import dev.chunkwatch.avro.RunReport;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the monitor has published about the job that a name means. Which job that is can change as
 * records arrive: the caller's own takes the place of another's.
 */
public final class JobView implements AutoCloseable {
  /** A target's state is published a little before its job hears of the target. */
  private static final Duration PUBLISHING_SKEW = Duration.ofMinutes(1);

  private final RecordSource source;
  private final JobLookup lookup;
  private final String name;
  private final LatestRecords<JobRecord> records;

  /** The ids of the Settle requests that the monitor has answered since this was opened. */
  private final Set<String> settled = new HashSet<>();

  private final List<RunReport> reports = new ArrayList<>();

  /** The ids of all jobs of that name, and of those that were only asked about. */
  private final Set<String> ids = new HashSet<>();

  public JobView(RecordSource source, JobLookup lookup) {
    this.source = source;
    this.lookup = lookup;
    name = lookup.name();
    records = new LatestRecords<>(source, RecordQuery.of(RecordType.JOBS, Set.of(name)));
    records.byKey().keySet().forEach(key -> ids.add(Topics.jobOf(key)));
    records.onChange(
        (key, record) -> {
          ids.add(Topics.jobOf(key));
          if (record.getBody() instanceof JobState state && state.getSettled() != null) {
            settled.add(state.getSettled());
          } else if (record.getBody() instanceof RunReport report) {
            reports.add(report);
          }
        });
  }

  /** The job that is meant, or the caller's own while the name means none or several. */
  JobId id() {
    List<JobId> candidates = lookup.candidates(owners());
    return candidates.size() == 1 ? candidates.get(0) : lookup.presumed();
  }

  /** Empty if no job has had this name. Throws if it takes a flag to tell which is meant. */
  public Optional<JobId> choose() {
    return lookup.choose(owners());
  }

  HistoryLedger history() {
    return source.history();
  }

  Caller caller() {
    return lookup.caller();
  }

  /** False if a flag has named another user. */
  boolean asksForOwnJob() {
    return lookup.isCallers(lookup.presumed().user());
  }

  /** The job's user, if that is not the caller. */
  Optional<String> otherOwner() {
    return state().map(JobState::getUser).filter(user -> !lookup.isCallers(user));
  }

  /** Empty unless the name means exactly one job. */
  Optional<JobState> state() {
    List<JobId> candidates = lookup.candidates(owners());
    return candidates.size() == 1 ? stateOf(candidates.get(0).toString()) : Optional.empty();
  }

  /** Whether the job was the last to write a target. */
  boolean wroteLast(FileState file) {
    return JobId.of(file).filter(lineage()::contains).isPresent();
  }

  /** Whether an alert is about a job that the name may mean by now. */
  public boolean mayMean(Alert alert) {
    JobId job = JobId.of(alert).orElse(null);
    if (job == null || !job.name().equals(name)) {
      return false;
    }
    if (!owners().containsKey(job)) {
      records.catchUp();
    }
    // Alerts can outlast their job's records.
    Map<JobId, String> owners = owners();
    owners.putIfAbsent(job, Objects.toString(alert.getUser(), ""));
    return lookup.candidates(owners).contains(job) || lineage().contains(job);
  }

  int activeRuns() {
    return state().map(JobState::getActiveRuns).orElse(0);
  }

  /** The runs that are not known to have ended, including those on silent nodes. */
  int openRuns() {
    return activeRuns() + state().map(JobState::getLostRuns).orElse(0);
  }

  int tasksToCome() {
    return state().map(JobState::getTasksToCome).orElse(0);
  }

  List<JobArray> arrays() {
    return state().map(JobState::getArrays).orElse(List.of());
  }

  /** The job's records of one type, oldest first. */
  <T> List<T> all(Class<T> type) {
    // Of a bare job only the targets count, since no later run can change its other records.
    List<JobId> jobs = type == JobTarget.class || type == LogSpan.class ? lineage() : List.of(id());
    return records.keys().stream()
        .filter(key -> jobs.contains(JobId.parse(Topics.jobOf(key))))
        .map(key -> Objects.requireNonNull(records.byKey().get(key)).getBody())
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  /**
   * Tells the monitor that no more tasks will come, and waits until it has counted what they left.
   */
  boolean endArrays(Instant deadline) throws InterruptedException {
    return ask(settleRequest(id(), null, false, true), deadline);
  }

  /**
   * Waits until all that the log holds of the job has led to its verdicts and alerts, and each
   * verdict is known to hold for the whole target as it is now.
   *
   * @return false if the deadline came first
   */
  boolean settle(Instant deadline) throws InterruptedException {
    // The caller's own job may be in the log, and not yet published.
    JobId presumed = lookup.presumed();
    return (id().equals(presumed) || ask(settleRequest(presumed, null, false, false), deadline))
        && ask(settleRequest(id(), null, true, false), deadline);
  }

  /**
   * As {@link #settle}, for one run of the caller's own job. Returns the parts of the monitor's
   * report on it, or none if the deadline came first.
   *
   * @param whole whether a sampled or an old verdict is not enough
   */
  List<RunReport> report(String run, boolean whole, Instant deadline) throws InterruptedException {
    Settle question = settleRequest(lookup.presumed(), run, whole, false);
    return ask(question, deadline)
        ? reports.stream().filter(report -> report.getSettle().equals(question.getId())).toList()
        : List.of();
  }

  /**
   * Asks the scheduler about silent nodes that may be suspended, and tells the monitor of those
   * that are not. A revalidator may have no way to ask.
   */
  void reportEndedSuspensions(CallerHost host) throws InterruptedException {
    for (Alert alert : alerts()) {
      if (AlertKind.AGENT_LOST.matches(alert)
          && AlertQueries.isFiring(alert)
          && alert.getSeverity() != Severity.CRITICAL
          && alert.getSchedulerJob() != null
          && host.suspension(alert.getSchedulerJob(), id().namedCluster())
              == Suspension.NOT_SUSPENDED) {
        SuspensionReport report = new SuspensionReport(null, Suspension.NOT_SUSPENDED);
        source.append(List.of(Map.entry(alert.getKey(), report)));
      }
    }
  }

  boolean await(BooleanSupplier condition, Instant deadline) {
    return records.await(condition, deadline);
  }

  /**
   * The states of the targets that the job has written so far, those that are gone included.
   *
   * @param keep gives what to keep of each state
   */
  LatestRecords<FileState> followFileStates(UnaryOperator<FileState> keep) {
    return followFileStates(key -> true, keep);
  }

  /** The same for the targets with some keys. */
  LatestRecords<FileState> followFileStates(
      Predicate<String> wanted, UnaryOperator<FileState> keep) {
    List<JobTarget> written =
        all(JobTarget.class).stream()
            .filter(target -> target.getWritten() && wanted.test(target.getTarget()))
            .toList();
    Set<String> keys = written.stream().map(JobTarget::getTarget).collect(Collectors.toSet());
    Instant since =
        written.stream().map(JobTarget::getSince).min(Instant::compareTo).orElseGet(Instant::now);
    var query = new RecordQuery<>(RecordType.FILES, keys, since.minus(PUBLISHING_SKEW));
    return new LatestRecords<>(source, query, keep);
  }

  /** The latest state of each of its alerts, resolved ones included. */
  List<Alert> alerts() {
    JobId own = id();
    List<JobId> lineage = lineage();
    Predicate<Alert> wanted =
        alert ->
            JobId.of(alert)
                .filter(job -> alert.getPath() == null ? own.equals(job) : lineage.contains(job))
                .isPresent();
    try (var alerts = new AlertQueries(source).open(AlertQueries.query(name, null), wanted)) {
      return alerts.values();
    }
  }

  @Override
  public void close() {
    records.close();
  }

  private static Settle settleRequest(
      JobId job, @Nullable String run, boolean whole, boolean over) {
    return new Settle(UUID.randomUUID().toString(), job.toString(), run, whole, over);
  }

  private boolean ask(Settle question, Instant deadline) throws InterruptedException {
    source.append(List.of(Map.entry(Key.job(question.getJob()).toString(), question)));
    return await(() -> settled.contains(question.getId()), deadline);
  }

  /** A question about a job that never ran is answered with a state too, which does not count. */
  private Optional<JobState> stateOf(String id) {
    return Optional.ofNullable(records.byKey().get(id))
        .map(record -> (JobState) record.getBody())
        .filter(state -> state.getFirstOffset() >= 0);
  }

  private Map<JobId, String> owners() {
    Map<JobId, String> owners = new HashMap<>();
    for (String id : ids) {
      stateOf(id)
          .ifPresent(state -> owners.put(JobId.parse(id), Objects.toString(state.getUser(), "")));
    }
    return owners;
  }

  /**
   * The job, and any of its name and user that was stored without a cluster: an earlier attempt.
   */
  private List<JobId> lineage() {
    JobId job = id();
    JobId bare = new JobId(name, "", JobId.UNKNOWN_CLUSTER);
    return !job.isBare() && job.user().equals(owners().get(bare))
        ? List.of(job, bare)
        : List.of(job);
  }
}
