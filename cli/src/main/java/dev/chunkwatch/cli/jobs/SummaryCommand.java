package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What {@code run} prints when its command has ended and its events are shipped. */
@Command(name = "run-summary", hidden = true)
public final class SummaryCommand implements Callable<Integer> {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  @Option(names = "--job", required = true)
  private String job;

  @Option(names = "--run", required = true)
  private String run;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Terminal out = Terminal.standardError();
    try (Connection kafka = Connection.open();
        JobView view = new JobView(kafka, job)) {
      boolean settled = view.settle(run, false, Instant.now().plus(PATIENCE));
      // What an earlier run of this name raised and has since resolved is no news.
      List<Alert> alerts =
          view.alerts().stream()
              .filter(alert -> alert.getState() == AlertState.FIRING || run.equals(alert.getRun()))
              .toList();
      String count = alerts.isEmpty() ? "no alerts" : Units.count(alerts.size(), "alert");
      String pending =
          settled
              ? ""
              : " so far; checks go on, see chunkwatch status --wait --job " + Shell.quote(job);
      String heading = "chunkwatch: job " + job + ": " + count + pending;
      out.line(out.styled(alerts.isEmpty() ? Style.FAINT : Style.BOLD, Terminal.escape(heading)));
      if (!alerts.isEmpty()) {
        out.line("");
        new AlertPrinter(out).printGrouped(alerts);
      }
    }
    return 0;
  }
}
