package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Asks the monitor to change firing alerts, waits until it has, and prints them. */
abstract class AlertRequestCommand implements Callable<Integer> {
  private static final int PENDING = 3;

  @Parameters(
      arity = "1..*",
      paramLabel = "ID",
      description = "An alert's id, or an incident's for all its alerts.")
  List<String> ids;

  @Option(names = "--note", paramLabel = "TEXT", description = "What others should know.")
  String note = "";

  @Option(names = "--by", paramLabel = "NAME", description = "Who you are. Default: your user.")
  String by = System.getProperty("user.name");

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      converter = DurationOption.class,
      description = "How long to wait. Default: 60s.")
  private Duration timeout = Duration.ofSeconds(60);

  @Option(names = "--json", description = "Print a line of JSON per alert.")
  private boolean json;

  /** Sends the request for some of these alerts, and returns those. */
  abstract List<Alert> send(AlertQueries queries, List<Alert> firing) throws InterruptedException;

  abstract boolean isApplied(Alert before, Alert after);

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Connection kafka = Connection.open();
        LatestRecords<Alert> view = new AlertQueries(kafka.records()).openNamed(ids)) {
      List<Alert> firing = firing(view.values());
      List<Alert> sent = trySend(new AlertQueries(kafka.records()), firing);
      UnaryOperator<Alert> latest = old -> view.byKey().getOrDefault(old.getId(), old);
      boolean answered =
          view.await(
              () -> sent.stream().allMatch(old -> isApplied(old, latest.apply(old))),
              MonotonicClock.after(timeout));
      print(firing.stream().map(latest).toList());
      if (!answered) {
        Terminal.say(
            "Kafka has the request, but no monitor has applied it within "
                + Units.duration(timeout));
      }
      return answered ? 0 : PENDING;
    }
  }

  private List<Alert> firing(Collection<Alert> named) {
    List<Alert> firing = named.stream().filter(AlertQueries::isFiring).toList();
    for (String id : ids) {
      if (named.stream().noneMatch(alert -> AlertQueries.isNamed(alert, id))) {
        throw new Refusal("no alert or incident has the id '" + id + "'; see chunkwatch alerts");
      } else if (firing.stream().noneMatch(alert -> AlertQueries.isNamed(alert, id))) {
        throw new Refusal(id + " has resolved already");
      }
    }
    return firing;
  }

  private List<Alert> trySend(AlertQueries queries, List<Alert> firing)
      throws InterruptedException {
    try {
      return send(queries, firing);
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
  }

  private void print(List<Alert> alerts) {
    Terminal out = Terminal.standardOutput();
    if (json) {
      alerts.forEach(alert -> out.line(AlertJson.format(alert)));
    } else {
      new AlertPrinter(out).printGrouped(alerts);
    }
  }
}
