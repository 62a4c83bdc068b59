package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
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
    try (Connection kafka = Connection.open();
        JobView view = summary.openJob(kafka)) {
      if (gate) {
        RunOutcome outcome =
            RunOutcome.await(view, summary.run, true, allowGaps, MonotonicClock.after(timeout));
        printRanks(view);
        return summary.gate(view, outcome, allowEmpty);
      } else if (kafka.isEmbedded()) {
        RunOutcome outcome = summary.settle(view);
        printRanks(view);
        summary.print(view, outcome);
      } else {
        printRanks(view);
      }
    }
    return 0;
  }

  private void printRanks(JobView view) {
    if (countRanks) {
      summary.printRanks(view);
    }
  }
}
