package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.RunReport;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.kafka.TopicView;
import dev.chunkwatch.revalidator.suspension.SchedulerClient;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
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
import org.jspecify.annotations.Nullable;

/**
 * What the monitor has published about the job that a name means. Which job that is can change as
 * records come: the caller's own takes the place of another's.
 */
public final class JobView implements AutoCloseable {
  private final Connection kafka;
  private final JobLookup lookup;
  private final String name;
  private final TopicView<JobRecord> records;
  private final Set<String> settled = new HashSet<>();

  private final List<RunReport> reports = new ArrayList<>();

  /** The ids of all jobs of that name, and of those that were only asked about. */
  private final Set<String> ids = new HashSet<>();

  JobView(Connection kafka, String name) {
    this(kafka, JobLookup.of(name));
  }

  public JobView(Connection kafka, JobLookup lookup) {
    this.kafka = kafka;
    this.lookup = lookup;
    name = lookup.name();
    records = new TopicView<>(kafka.cluster(), kafka.cluster().jobs(), this::note, name);
    records.catchUp();
    records.onEach(
        record -> {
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

  /** Empty if no job has had this name. Refuses if it takes a flag to tell which is meant. */
  public Optional<JobId> choose() {
    return lookup.choose(owners());
  }

  /** False if a flag has named another user. */
  boolean isMeantAsCallers() {
    return lookup.isCallers(lookup.presumed().user());
  }

  /** The job's user, if that is not the caller. */
  Optional<String> stranger() {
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
  boolean mayMean(Alert alert) {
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

  /** Those that have not ended as far as is known, on silent nodes too. */
  int openRuns() {
    return activeRuns() + state().map(JobState::getLostRuns).orElse(0);
  }

  int tasksToCome() {
    return state().map(JobState::getTasksToCome).orElse(0);
  }

  List<JobArray> arrays() {
    return state().map(JobState::getArrays).orElse(List.of());
  }

  /** Its records of one type. */
  <T> List<T> all(Class<T> type) {
    // Of a bare forerunner only the targets count, as no later run can change its other records.
    List<JobId> jobs = type == JobTarget.class ? lineage() : List.of(id());
    return records.latest().entrySet().stream()
        .filter(record -> jobs.contains(JobId.parse(Topics.jobOf(record.getKey()))))
        .map(record -> record.getValue().getBody())
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  /**
   * Tells the monitor that no more tasks will come, and waits until it has counted what they left.
   */
  boolean endArrays(Instant deadline) throws InterruptedException {
    return ask(question(id(), null, false, true), deadline);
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
    return (id().equals(presumed) || ask(question(presumed, null, false, false), deadline))
        && ask(question(id(), null, true, false), deadline);
  }

  /**
   * Likewise for one run of the caller's own job. Returns the parts of the monitor's report on it,
   * or none if the deadline came first.
   *
   * @param whole whether a sampled or an old verdict is not enough
   */
  List<RunReport> report(String run, boolean whole, Instant deadline) throws InterruptedException {
    Settle question = question(lookup.presumed(), run, whole, false);
    return ask(question, deadline)
        ? reports.stream().filter(report -> report.getSettle().equals(question.getId())).toList()
        : List.of();
  }

  /**
   * Asks the scheduler about silent nodes that may be suspended, and tells the monitor of those
   * that are not. A revalidator may have no way to ask.
   */
  void reportEndedSuspensions() throws InterruptedException {
    SchedulerClient scheduler = new SchedulerClient();
    for (Alert alert : alerts()) {
      if (AlertKind.AGENT_LOST.matches(alert)
          && alert.getState() == AlertState.FIRING
          && alert.getSeverity() != Severity.CRITICAL
          && alert.getSchedulerJob() != null
          && scheduler.ask(alert.getSchedulerJob(), id().namedCluster())
              == Suspension.NOT_SUSPENDED) {
        SuspensionReport report = new SuspensionReport(null, Suspension.NOT_SUSPENDED);
        kafka.append(Map.of(Key.parse(alert.getKey()), report));
      }
    }
  }

  boolean await(BooleanSupplier condition, Instant deadline) {
    return records.await(condition, deadline);
  }

  /** The states of the targets that the job has written so far, those that are gone included. */
  TopicView<FileState> openFiles() {
    Set<String> written = new HashSet<>();
    for (JobTarget target : all(JobTarget.class)) {
      if (target.getWritten()) {
        written.add(target.getTarget());
      }
    }
    var files = new TopicView<>(kafka.cluster(), kafka.cluster().files(), written::contains, null);
    files.catchUp();
    return files;
  }

  List<Alert> alerts() {
    JobId own = id();
    List<JobId> lineage = lineage();
    Predicate<Alert> wanted =
        alert ->
            JobId.of(alert)
                .filter(job -> alert.getPath() == null ? own.equals(job) : lineage.contains(job))
                .isPresent();
    try (TopicView<Alert> alerts = AlertsCommand.open(kafka, wanted)) {
      return List.copyOf(alerts.latest().values());
    }
  }

  @Override
  public void close() {
    records.close();
  }

  private static Settle question(JobId job, @Nullable String run, boolean whole, boolean over) {
    return new Settle(UUID.randomUUID().toString(), job.toString(), run, whole, over);
  }

  private boolean ask(Settle question, Instant deadline) throws InterruptedException {
    kafka.append(Map.of(Key.job(question.getJob()), question));
    return await(() -> settled.contains(question.getId()), deadline);
  }

  /** Returns whether a key of the jobs topic is about a job of this name, and notes its id. */
  private boolean note(String key) {
    boolean named = key.startsWith(name) && Topics.jobNameOf(key).equals(name);
    if (named) {
      ids.add(Topics.jobOf(key));
    }
    return named;
  }

  private Optional<JobState> stateOf(String id) {
    return Optional.ofNullable(records.latest().get(id))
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

  /** The job, and the bare job of its name and user, which is an earlier attempt at it. */
  private List<JobId> lineage() {
    JobId job = id();
    JobId bare = new JobId(name, "", JobId.UNKNOWN_CLUSTER);
    return !job.isBare() && job.user().equals(owners().get(bare))
        ? List.of(job, bare)
        : List.of(job);
  }
}
