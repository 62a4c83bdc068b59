package dev.chunkwatch.queries.listing;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.queries.alerts.AlertFilter;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.alerts.LossReport;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The listing at one moment, joined and sorted so that each list has its worst first. */
public final class ListingSnapshot {
  public static final List<String> ALERT_PARAMETERS =
      Stream.concat(AlertFilter.NAMES.stream(), Stream.of("q", "page", "size")).toList();
  public static final List<String> REPORT_PARAMETERS =
      Stream.concat(Stream.of("by"), AlertFilter.NAMES.stream()).toList();
  public static final List<String> JOB_PARAMETERS =
      List.of("user", "cluster", "state", "severity", "q", "page", "size");
  public static final List<String> TARGET_PARAMETERS =
      List.of("job", "user", "cluster", "state", "condition", "severity", "q", "page", "size");

  static final Comparator<Severity> SEVEREST_FIRST =
      Comparator.nullsLast(Comparator.<Severity>reverseOrder());

  private static final Comparator<Alert> WORST_FIRST =
      Comparator.comparing(Alert::getState)
          .thenComparing(
              alert -> AlertQueries.isFiring(alert) ? alert.getSeverity() : null, SEVEREST_FIRST)
          .thenComparing(
              alert -> AlertQueries.isFiring(alert) && alert.getAcknowledgement() != null)
          .thenComparing(Alert::getFiredAt, Comparator.reverseOrder())
          .thenComparing(Alert::getId);

  private final List<Alert> alerts;
  private final Map<String, List<Alert>> alertsByKey;
  private final List<IncidentRow> incidents;
  private final List<TargetRow> targets;
  private final Map<String, TargetRow> targetsByKey = new HashMap<>();
  private final Map<JobId, List<TargetRow>> targetsByJob = new HashMap<>();
  private final List<JobRow> jobs;
  private final List<SiteListing.JobLink> links;
  private final List<ListedJob> listedJobs;
  private @Nullable UserShares shares;

  ListingSnapshot(
      List<TargetSummary> allTargets,
      List<SiteListing.JobLink> links,
      List<ListedJob> allJobs,
      List<Alert> allAlerts) {
    this.links = links;
    listedJobs = allJobs;
    alerts = allAlerts.stream().sorted(WORST_FIRST).toList();
    alertsByKey = alerts.stream().collect(groupingBy(Alert::getKey));
    incidents =
        alerts.stream()
            .filter(AlertQueries::isFiring)
            .collect(groupingBy(Alert::getIncident, LinkedHashMap::new, toList()))
            .values()
            .stream()
            .map(IncidentRow::of)
            .toList();
    targets =
        allTargets.stream()
            .map(target -> TargetRow.of(target, alertsOf(target.key())))
            .sorted(TargetRow.WORST_FIRST)
            .toList();
    targets.forEach(row -> targetsByKey.put(row.target().key(), row));

    Map<JobId, List<TargetRow>> written = new HashMap<>();
    for (SiteListing.JobLink link : links) {
      TargetRow row = targetsByKey.get(link.target());
      if (row != null) {
        targetsByJob.computeIfAbsent(link.job(), job -> new ArrayList<>()).add(row);
        if (link.written()) {
          written.computeIfAbsent(link.job(), job -> new ArrayList<>()).add(row);
        }
      }
    }
    targetsByJob.values().forEach(rows -> rows.sort(TargetRow.WORST_FIRST));
    Map<JobId, List<Alert>> alertsByJob =
        alerts.stream()
            .filter(alert -> alert.getJob() != null)
            .collect(groupingBy(alert -> JobId.of(alert).orElseThrow()));
    jobs =
        allJobs.stream()
            .map(
                job ->
                    JobRow.of(
                        job,
                        written.getOrDefault(job.id(), List.of()),
                        alertsByJob.getOrDefault(job.id(), List.of())))
            .sorted(JobRow.WORST_FIRST)
            .toList();
  }

  static @Nullable Severity worstFiring(List<Alert> alerts) {
    return alerts.stream()
        .filter(AlertQueries::isFiring)
        .map(Alert::getSeverity)
        .min(SEVEREST_FIRST)
        .orElse(null);
  }

  /** Divides it when the first user asks. */
  synchronized UserShares shares() {
    if (shares == null) {
      shares = new UserShares(targetsByKey, links, listedJobs, alerts);
    }
    return shares;
  }

  public Overview overview() {
    return Overview.of(incidents, jobs, targets);
  }

  /** Empty if no job matches. A query that matches several is {@link ListQuery.Invalid}. */
  public Optional<JobRow> job(JobQuery wanted) {
    List<JobId> found = find(wanted);
    if (found.isEmpty()) {
      return jobWithSchedulerId(wanted);
    }
    if (found.size() > 1) {
      throw new ListQuery.Invalid(
          "%d jobs are named '%s'; add the parameters user and cluster, which is - for none"
              .formatted(found.size(), wanted.name()));
    }
    return jobs.stream().filter(job -> found.contains(job.id())).findFirst();
  }

  private Optional<JobRow> jobWithSchedulerId(JobQuery wanted) {
    JobQuery anyName = new JobQuery(null, wanted.user(), wanted.cluster());
    String id = Objects.toString(wanted.name(), "");
    List<JobRow> found =
        jobs.stream()
            .filter(job -> job.schedulerIds().contains(id) && anyName.matches(job.id(), job.user()))
            .toList();
    if (found.size() > 1) {
      throw new ListQuery.Invalid(
          "%d jobs ran under the id %s; search the jobs for it".formatted(found.size(), id));
    }
    return found.stream().findFirst();
  }

  /** Puts a job's name in place of its scheduler's id. */
  private ListQuery withJobName(ListQuery query) {
    JobQuery wanted = query.job("job");
    return wanted.name() == null || !find(wanted).isEmpty()
        ? query
        : jobWithSchedulerId(wanted).map(job -> query.withJob("job", job.id())).orElse(query);
  }

  private List<JobId> find(JobQuery wanted) {
    return wanted.among(
        jobs.stream().collect(toMap(JobRow::id, job -> Objects.toString(job.user(), ""))));
  }

  public Optional<TargetRow> target(String key) {
    return Optional.ofNullable(targetsByKey.get(key));
  }

  public List<Alert> alertsOf(String key) {
    return alertsByKey.getOrDefault(key, List.of());
  }

  public Page<Alert> alerts(ListQuery query) {
    var text = query.words();
    AlertFilter filter = withJobName(query).alertFilter();
    return query.page(
        alerts,
        alert ->
            filter.test(alert)
                && text.areIn(
                    alert.getId(),
                    alert.getKind(),
                    alert.getJob(),
                    alert.getPath(),
                    alert.getUser(),
                    alert.getHost()));
  }

  public LossReport report(ListQuery query) {
    return LossReport.of(alerts, withJobName(query).alertFilter(), query.grouping());
  }

  public Page<JobRow> jobs(ListQuery query) {
    JobQuery whose = query.jobsOfAnyName();
    var text = query.words();
    var state = query.choice("state", JobRow.State.class);
    var severity = query.choice("severity", Severity.class);
    return query.page(
        jobs,
        job ->
            whose.matches(job.id(), job.user())
                && state.test(job.state())
                && severity.test(job.severity())
                && text.areIn(
                    job.name(),
                    job.user(),
                    job.cluster(),
                    job.schedulerJobId(),
                    job.idsAmong(query.get("q"))));
  }

  private List<TargetRow> targetsOf(JobQuery wanted) {
    return job(wanted).map(job -> targetsByJob.get(job.id())).orElse(List.of());
  }

  /** Whether the query's {@code user} and {@code cluster} fit the job that wrote a target last. */
  private static Predicate<TargetSummary> lastWrittenBy(ListQuery query) {
    JobQuery whose = query.jobsOfAnyName();
    if (whose.qualifiers().isEmpty() || !query.get("job").isEmpty()) {
      return target -> true;
    }
    return target ->
        Optional.ofNullable(target.writerJob())
            .filter(job -> whose.matches(job, job.user()))
            .isPresent();
  }

  public Page<TargetRow> targets(ListQuery query) {
    var writer = lastWrittenBy(query);
    var text = query.words();
    var state = query.choice("state", TargetState.class);
    var condition = query.choice("condition", TargetCondition.class);
    var severity = query.choice("severity", Severity.class);
    return query.page(
        query.get("job").isEmpty() ? targets : targetsOf(query.job("job")),
        row ->
            writer.test(row.target())
                && state.test(row.target().state())
                && condition.test(row.condition())
                && severity.test(row.severity())
                && text.areIn(row.target().name(), row.target().job()));
  }
}
