package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RunReport;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the log says of one run that has ended.
 *
 * @param report null if the monitor did not answer in time
 * @param targets those that it wrote and left in place
 */
public record RunOutcome(String run, @Nullable RunReport report, List<FileState> targets) {

  /**
   * Waits for the monitor's report. With {@code whole}, a sampled verdict is not enough, nor a
   * target that others still write.
   */
  public static RunOutcome await(
      JobView job, String run, boolean whole, boolean allowGaps, Instant deadline)
      throws InterruptedException {
    while (true) {
      List<RunReport> report = job.report(run, whole, deadline);
      if (report.isEmpty()) {
        return new RunOutcome(run, null, List.of());
      }
      Set<String> keys = new HashSet<>();
      report.forEach(part -> keys.addAll(part.getTargets()));
      List<FileState> targets =
          JobOutput.withKeys(job, keys).stream()
              .map(new JobGaps(job.id(), run, allowGaps)::applyTo)
              .toList();
      boolean judged = targets.stream().allMatch(file -> file.getVerdict() != null);
      if (!whole || judged || !awaitWriters(job, keys, deadline)) {
        return new RunOutcome(run, report.get(0), targets);
      }
    }
  }

  /** Whether the monitor has answered, and each target has a verdict on the whole of it. */
  public boolean isChecked() {
    return report != null
        && targets.stream()
            .allMatch(file -> file.getVerdict() != null && !file.getVerdict().getSampled());
  }

  /** Whether the log lacks the run's start or its end, as after its data folder was deleted. */
  public boolean isUnknown() {
    return report != null && !report.getEnded();
  }

  public boolean hasFailed() {
    return report != null && report.getEnded() && !Objects.equals(report.getStatus(), 0);
  }

  /** The targets with a verdict other than intact. */
  public List<FileState> notIntact() {
    return targets.stream()
        .filter(
            file ->
                file.getVerdict() != null
                    && file.getVerdict().getOutcome() != Outcome.INTACT
                    && !(file.getVerdict().getSampled()
                        && file.getVerdict().getOutcome() == Outcome.UNVERIFIED))
        .toList();
  }

  /** The targets that are not intact, and whose verdict none of these alerts shows. */
  public List<FileState> notIntactBeyond(List<Alert> alerts) {
    Set<String> shown =
        alerts.stream()
            .filter(alert -> alert.getVerdict() != null && AlertQueries.isFiring(alert))
            .map(Alert::getKey)
            .collect(Collectors.toSet());
    return notIntact().stream().filter(file -> !shown.contains(JobOutput.keyOf(file))).toList();
  }

  /** Decides on this run's output alone. {@code alerts} are its {@link #ownAlerts}. */
  public Gate gate(JobView job, List<Alert> alerts, boolean allowEmpty) {
    Gate gate = new Gate(targets, alerts, launches(job, run), allowEmpty);
    if (isUnknown() || !isChecked()) {
      gate.doubt();
    } else if (hasFailed()) {
      gate.fail("The log has the run as failed.");
    }
    return gate;
  }

  /** Waits until every rank of a run is known to be watched, and says how many are. */
  public static List<String> awaitRanks(JobView job, String run, Instant deadline) {
    job.await(
        () -> {
          List<JobLaunch> own = launches(job, run);
          return !own.isEmpty() && own.stream().allMatch(it -> it.getWatched() >= it.getRanks());
        },
        deadline);
    return RankCoverage.describe(launches(job, run));
  }

  private static List<JobLaunch> launches(JobView job, String run) {
    return job.all(JobLaunch.class).stream().filter(it -> it.getRun().equals(run)).toList();
  }

  /** This run's alerts, and all that fire for its job. What earlier runs resolved is left out. */
  public List<Alert> jobAlerts(JobView job) {
    return job.alerts().stream()
        .filter(alert -> AlertQueries.isFiring(alert) || run.equals(alert.getRun()))
        .toList();
  }

  /** The alerts about this run or its targets, and those about its task that name no target. */
  public List<Alert> ownAlerts(JobView job) {
    Set<String> keys = targets.stream().map(JobOutput::keyOf).collect(Collectors.toSet());
    return job.alerts().stream()
        .filter(
            alert ->
                run.equals(alert.getRun())
                    || (AlertQueries.isFiring(alert)
                        && (keys.contains(alert.getKey()) || isAboutTheTask(alert))))
        .toList();
  }

  /** A cause that several runs report is one alert, which names only one of them. */
  private boolean isAboutTheTask(Alert alert) {
    return alert.getPath() == null
        && report != null
        && Objects.equals(report.getTask(), alert.getTask());
  }

  private static boolean awaitWriters(JobView job, Set<String> keys, Instant deadline) {
    try (var files = job.followFileStates(keys::contains, file -> file)) {
      BooleanSupplier quiet =
          () ->
              keys.stream().map(files.byKey()::get).allMatch(f -> f == null || f.getWriters() == 0);
      return !MonotonicClock.hasPassed(deadline) && files.await(quiet, deadline);
    }
  }
}
