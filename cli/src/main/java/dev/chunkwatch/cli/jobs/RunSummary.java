package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.queries.status.Gate;
import dev.chunkwatch.queries.status.JobOutput;
import dev.chunkwatch.queries.status.JobView;
import dev.chunkwatch.queries.status.Launches;
import dev.chunkwatch.queries.status.RunOutcome;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;

/** Names a run, and tells its user what came of it. */
final class RunSummary {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private static final String ALL_WELL = "no alerts";
  private static final int MAX_LISTED = 10;

  /** Other hosts' agents may be a little behind ours. */
  private static final Duration TIMEOUT_WITH_RANKS = Duration.ofSeconds(3);

  @Option(names = "--job", required = true)
  String job;

  @Option(names = "--run", required = true)
  String run;

  RunOutcome settle(JobView view) throws InterruptedException {
    return RunOutcome.await(view, run, false, MonotonicClock.after(TIMEOUT));
  }

  void printRanks(JobView view) {
    view.await(
        () -> {
          List<JobLaunch> own = launches(view);
          return !own.isEmpty() && own.stream().allMatch(it -> it.getWatched() >= it.getRanks());
        },
        MonotonicClock.after(TIMEOUT_WITH_RANKS));
    Launches.describe(launches(view)).forEach(Terminal::say);
  }

  /** Tells of the run, and of whatever else fires for its job. */
  void print(JobView view, RunOutcome outcome) {
    // What an earlier run of this name raised and has since resolved is no news.
    print(
        outcome,
        view.alerts().stream()
            .filter(alert -> alert.getState() == AlertState.FIRING || run.equals(alert.getRun()))
            .toList());
  }

  /** Tells of this run alone, and returns the exit status that its output calls for. */
  int gate(JobView view, RunOutcome outcome, boolean allowEmpty) {
    List<Alert> alerts = outcome.ownAmong(view.alerts());
    Gate gate = new Gate(outcome.targets(), alerts, launches(view), allowEmpty);
    if (outcome.isUnknown() || !outcome.isChecked()) {
      gate.doubt();
    } else if (outcome.hasFailed()) {
      gate.fail("The log has the run as failed.");
    }
    print(outcome, alerts);
    if (gate.exitStatus() != Gate.PASSED) {
      if (outcome.isChecked()) {
        gate.notes().forEach(note -> Terminal.standardError().line(note));
      }
      Terminal.say("the gate does not pass, so run exits with " + gate.exitStatus());
    }
    return gate.exitStatus();
  }

  private void print(RunOutcome outcome, List<Alert> alerts) {
    Terminal out = Terminal.standardError();
    String news = news(outcome, alerts);
    String heading = Terminal.escape("chunkwatch: job " + job + ": " + news);
    out.line(out.styled(news.equals(ALL_WELL) ? Style.FAINT : Style.BOLD, heading));
    if (!alerts.isEmpty()) {
      out.line("");
      new AlertPrinter(out).printGrouped(alerts);
    }
    Set<String> told =
        alerts.stream()
            .filter(alert -> alert.getVerdict() != null && alert.getState() == AlertState.FIRING)
            .map(Alert::getKey)
            .collect(Collectors.toSet());
    outcome.notIntact().stream()
        .filter(file -> !told.contains(JobOutput.keyOf(file)))
        .limit(MAX_LISTED)
        .map(FileState::getVerdict)
        .map(
            verdict ->
                "%s  %s: %s"
                    .formatted(
                        AlertJson.word(verdict.getOutcome()),
                        verdict.getPath(),
                        verdict.getExplanation()))
        .forEach(line -> out.line(Terminal.escape(line)));
  }

  /** Silence is good news only once the log knows the run and every verdict is in and intact. */
  private String news(RunOutcome outcome, List<Alert> alerts) {
    List<String> parts = new ArrayList<>();
    int bad = outcome.notIntact().size();
    if (!alerts.isEmpty()) {
      parts.add(Units.count(alerts.size(), "alert"));
    } else if (bad > 0) {
      parts.add(Units.count(bad, "target") + " not intact");
    }
    if (outcome.isUnknown()) {
      parts.add("the log lacks a part of this run, so check its output with chunkwatch verify");
    } else if (!outcome.isChecked()) {
      parts.add("checks go on, see chunkwatch status --wait --job " + Shell.quote(job));
    }
    if (!parts.isEmpty()) {
      return String.join("; ", parts);
    } else if (outcome.hasFailed()) {
      return ALL_WELL + ", but its command failed";
    }
    return outcome.targets().isEmpty() ? ALL_WELL + ", but no target was seen" : ALL_WELL;
  }

  private List<JobLaunch> launches(JobView view) {
    return view.all(JobLaunch.class).stream().filter(it -> it.getRun().equals(run)).toList();
  }
}
