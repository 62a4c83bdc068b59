package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.Caller;
import dev.chunkwatch.queries.status.Gate;
import dev.chunkwatch.queries.status.GateOutcome;
import dev.chunkwatch.queries.status.JobLookup;
import dev.chunkwatch.queries.status.JobView;
import dev.chunkwatch.queries.status.RunOutcome;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The flags that name a run, and the summary that is printed when it has ended. */
final class RunSummary {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private static final String NO_ALERTS = "no alerts";
  private static final int MAX_LISTED = 10;

  /** Other hosts' agents may be a little behind ours. */
  private static final Duration RANKS_TIMEOUT = Duration.ofSeconds(3);

  @Option(names = "--job", required = true)
  String job;

  @Option(names = "--run", required = true)
  String run;

  JobView openJob(RecordSource records, Caller caller) {
    return new JobView(records, JobLookup.of(job, caller));
  }

  RunOutcome settle(JobView view) throws InterruptedException {
    return RunOutcome.await(view, run, false, false, MonotonicClock.after(TIMEOUT));
  }

  void printRanks(JobView view, Terminal out) {
    RunOutcome.awaitRanks(view, run, MonotonicClock.after(RANKS_TIMEOUT)).forEach(out::message);
  }

  /** Reports on the run, and on whatever else fires for its job. */
  void print(JobView view, RunOutcome outcome, Terminal out) {
    print(outcome, outcome.jobAlerts(view), out);
  }

  /** Reports on this run alone, and returns the gate's exit status. */
  int gate(JobView view, RunOutcome outcome, boolean allowEmpty, Terminal out) {
    List<Alert> alerts = outcome.ownAlerts(view);
    Gate gate = outcome.gate(view, alerts, allowEmpty);
    print(outcome, alerts, out);
    if (gate.outcome() != GateOutcome.PASSED) {
      if (outcome.isChecked()) {
        gate.notes().forEach(out::line);
      }
      out.message("the gate does not pass, so run exits with " + gate.outcome().exitStatus());
    }
    return gate.outcome().exitStatus();
  }

  private void print(RunOutcome outcome, List<Alert> alerts, Terminal out) {
    String headline = headline(outcome, alerts);
    String heading = Terminal.escape("chunkwatch: job " + job + ": " + headline);
    out.line(out.styled(headline.equals(NO_ALERTS) ? Style.FAINT : Style.BOLD, heading));
    if (!alerts.isEmpty()) {
      out.line("");
      new AlertPrinter(out).printGrouped(alerts);
    }
    outcome.notIntactBeyond(alerts).stream()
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

  /** It is a plain "no alerts" only if the log has the whole run, and every verdict is intact. */
  private String headline(RunOutcome outcome, List<Alert> alerts) {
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
      return NO_ALERTS + ", but its command failed";
    }
    return outcome.targets().isEmpty() ? NO_ALERTS + ", but no target was seen" : NO_ALERTS;
  }
}
