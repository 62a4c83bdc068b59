package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.JobView;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobQuery;
import java.io.IOException;
import java.time.Instant;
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
  @Option(names = "--job", paramLabel = "NAME", description = "Only this job's.")
  private @Nullable String job;

  @Mixin private JobOptions choice = new JobOptions();

  @Option(
      names = "--incident",
      paramLabel = "ID",
      description = "Only this incident's, and each of them.")
  private @Nullable String incident;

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
    try (AlertResponder responder = actions.open();
        Connection kafka = Connection.open()) {
      list(kafka.records(), responder);
    }
    return 0;
  }

  private void list(RecordSource records, AlertResponder responder) {
    Terminal out = Terminal.standardOutput();
    AlertPrinter printer = new AlertPrinter(out);
    Consumer<Alert> print = json ? alert -> out.line(AlertJson.format(alert)) : printer::print;
    try (JobView view = job == null ? null : new JobView(records, choice.lookup(job));
        LatestRecords<Alert> alerts =
            new AlertQueries(records).open(AlertQueries.query(job, incident), wanted(view))) {
      if (json || incident != null) {
        alerts.values().forEach(print);
      } else {
        printer.printGrouped(alerts.values());
      }
      if (follow) {
        alerts.values().stream().filter(AlertQueries::isFiring).forEach(responder);
        alerts.onChange((id, alert) -> responder.andThen(print).accept(alert));
        // A closed pipe, as after `| head`, shows as an error on the next write.
        alerts.await(out.writer()::checkError, Instant.MAX);
      } else if (alerts.byKey().isEmpty() && !json) {
        out.line("No alerts.");
      }
    }
  }

  /** With --follow an unknown job is not refused, since it may be about to start. */
  private Predicate<Alert> wanted(@Nullable JobView view) {
    if (view != null && !follow) {
      view.choose();
    }
    JobQuery query = choice.query(job);
    return alert ->
        query.matches(alert)
            && (incident == null || incident.equals(alert.getIncident()))
            && (view == null || view.mayMean(alert));
  }
}
