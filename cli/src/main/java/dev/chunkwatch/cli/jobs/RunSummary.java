package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Option;

/** Names a run, and tells its user what came of it. */
final class RunSummary {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** Other hosts' agents may be a little behind ours. */
  private static final Duration PATIENCE_WITH_RANKS = Duration.ofSeconds(3);

  @Option(names = "--job", required = true)
  String job;

  @Option(names = "--run", required = true)
  String run;

  /** Returns whether all that the run did has led to its alerts. */
  boolean settle(JobView view) throws InterruptedException {
    return view.settle(run, false, Instant.now().plus(PATIENCE));
  }

  void printRanks(JobView view) {
    view.await(
        () -> {
          List<JobLaunch> own = launches(view);
          return !own.isEmpty() && own.stream().allMatch(it -> it.getWatched() >= it.getRanks());
        },
        Instant.now().plus(PATIENCE_WITH_RANKS));
    Launches.describe(launches(view)).forEach(Terminal::say);
  }

  void printAlerts(JobView view, boolean settled) {
    Terminal out = Terminal.standardError();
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

  private List<JobLaunch> launches(JobView view) {
    return view.all(JobLaunch.class).stream().filter(it -> it.getRun().equals(run)).toList();
  }
}
