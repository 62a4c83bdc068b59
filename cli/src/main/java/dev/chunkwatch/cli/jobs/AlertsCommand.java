package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.alerts.AlertFilter;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.Caller;
import dev.chunkwatch.queries.status.JobLookup;
import dev.chunkwatch.queries.status.JobSearch;
import dev.chunkwatch.queries.status.JobView;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.SchedulerId;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Lists alerts. */
@Command(
    name = "alerts",
    description = "Shows each alert's latest state, resolved ones included.",
    sortOptions = false)
public final class AlertsCommand implements Callable<Integer> {
  @Mixin private AlertFilterOptions options = new AlertFilterOptions();

  @Option(names = "--follow", description = "Then show each change as it comes.")
  private boolean follow;

  @Option(names = "--json", description = "Print a line of JSON per alert.")
  private boolean json;

  @Mixin private AlertActions actions = new AlertActions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (!follow && !actions.isEmpty()) {
      throw new Refusal("--alert-log and --on-alert need --follow");
    }
    options.check();
    try (AlertResponder responder = actions.resume();
        Connection kafka = Connection.open()) {
      list(kafka.records(), responder);
    }
    return 0;
  }

  private void list(RecordSource records, AlertResponder responder) throws IOException {
    Terminal out = Terminal.standardOutput();
    AlertPrinter printer = new AlertPrinter(out);
    Consumer<Alert> print = json ? alert -> out.line(AlertJson.format(alert)) : printer::print;
    JobQuery job = JobOptions.resolve(records, options.job());
    Optional<SchedulerId> awaited = follow ? idOfJobToCome(records, job) : Optional.empty();
    AlertFilter filter =
        options.filter(awaited.isEmpty() ? job : new JobQuery(null, job.user(), job.cluster()));
    try (JobView view =
            job.name() == null
                ? null
                : new JobView(records, new JobLookup(job, Caller.ofThisProcess()));
        LatestRecords<Alert> alerts =
            new AlertQueries(records).open(filter.query(), wanted(filter, view, awaited))) {
      List<Alert> shown = alerts.values().stream().filter(filter).toList();
      FilterHints.warnOfDropped(records, filter);
      if (shown.isEmpty()) {
        FilterHints.warnOfUnknown(records, job);
      }
      if (json || options.namesIncident()) {
        shown.forEach(print);
      } else {
        printer.printGrouped(shown);
      }
      if (follow) {
        shown.stream().filter(AlertQueries::isFiring).forEach(responder);
        alerts.onChange(
            (id, alert) -> {
              if (filter.test(alert)) {
                responder.andThen(print).accept(alert);
              } else if (!AlertQueries.isFiring(alert)) {
                // Otherwise it would not respond if the alert fires again.
                responder.accept(alert);
              }
            });
        // A closed pipe, as after `| head`, shows as an error on the next write.
        alerts.await(out.writer()::checkError, Instant.MAX);
      } else if (shown.isEmpty() && !json) {
        out.line("No alerts.");
      }
    }
  }

  /** Such a job's name is not known yet, so its alerts are found by the ids in them. */
  private static Optional<SchedulerId> idOfJobToCome(RecordSource records, JobQuery job) {
    return SchedulerId.parse(job.name())
        .filter(
            id -> !new JobSearch(records, new JobLookup(job, Caller.ofThisProcess())).findsAny());
  }

  /** With --follow an unknown job is not refused, since it may be about to start. */
  private Predicate<Alert> wanted(
      AlertFilter filter, @Nullable JobView view, Optional<SchedulerId> awaited) {
    if (view != null && !follow) {
      view.choose();
    }
    return alert ->
        filter.matchesInAnyState(alert)
            && (view == null
                || view.mayMean(alert)
                || awaited.filter(id -> id.names(alert)).isPresent());
  }
}
