package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.cli.kafka.Connection;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code run} prints when its command has ended and its events are shipped. */
@Command(name = "run-summary", hidden = true)
public final class SummaryCommand implements Callable<Integer> {
  @Mixin private RunSummary summary = new RunSummary();

  @Option(names = "--count-ranks")
  private boolean countRanks;

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Connection kafka = Connection.open();
        JobView view = new JobView(kafka, summary.job)) {
      boolean settled = kafka.isEmbedded() && summary.settle(view);
      if (countRanks) {
        summary.printRanks(view);
      }
      if (kafka.isEmbedded()) {
        summary.printAlerts(view, settled);
      }
    }
    return 0;
  }
}
