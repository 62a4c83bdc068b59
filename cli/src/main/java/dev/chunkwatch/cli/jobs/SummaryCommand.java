package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.Caller;
import dev.chunkwatch.queries.status.JobView;
import dev.chunkwatch.queries.status.RunOutcome;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code run} prints when its command has ended and its events are shipped, and its gate. */
@Command(name = "run-summary", hidden = true)
public final class SummaryCommand implements Callable<Integer> {
  @Mixin private RunSummary summary = new RunSummary();

  @Option(names = "--count-ranks")
  private boolean countRanks;

  @Option(names = "--gate")
  private boolean gate;

  @Option(names = "--allow-empty")
  private boolean allowEmpty;

  @Option(names = "--allow-gaps")
  private boolean allowGaps;

  @Option(names = "--timeout", converter = DurationOption.class)
  private Duration timeout = Duration.ZERO;

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Connection kafka = Connection.open()) {
      return report(
          kafka.records(), kafka.isEmbedded(), Caller.ofThisProcess(), Terminal.standardError());
    }
  }

  /** It takes nothing from this process, which for a {@link HostedSummary} is not the caller's. */
  int report(RecordSource records, boolean embedded, Caller caller, Terminal out)
      throws InterruptedException {
    try (JobView view = summary.openJob(records, caller)) {
      if (gate) {
        RunOutcome outcome =
            RunOutcome.await(view, summary.run, true, allowGaps, MonotonicClock.after(timeout));
        printRanks(view, out);
        return summary.gate(view, outcome, allowEmpty, out);
      } else if (embedded) {
        RunOutcome outcome = summary.settle(view);
        printRanks(view, out);
        summary.print(view, outcome, out);
      } else {
        printRanks(view, out);
      }
    }
    return 0;
  }

  private void printRanks(JobView view, Terminal out) {
    if (countRanks) {
      summary.printRanks(view, out);
    }
  }
}
