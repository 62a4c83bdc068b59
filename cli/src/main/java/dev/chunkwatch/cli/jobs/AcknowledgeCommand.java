package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.queries.alerts.AlertQueries;
import java.util.List;
import picocli.CommandLine.Command;

/** Marks alerts as being dealt with. */
@Command(
    name = "acknowledge",
    description = {
      "Has firing alerts show that you have them in hand, and waits until they do.",
      "They go on firing. Exit status 3 means that the monitor did not answer in time."
    },
    sortOptions = false)
public final class AcknowledgeCommand extends AlertRequestCommand {
  @Override
  List<Alert> send(AlertQueries queries, List<Alert> firing) throws InterruptedException {
    List<Alert> chosen = AlertQueries.toAcknowledge(firing, ids, by, note);
    queries.acknowledge(chosen, by, note);
    return chosen;
  }

  @Override
  boolean isApplied(Alert before, Alert after) {
    return AlertQueries.showsAcknowledgement(before, after);
  }
}
