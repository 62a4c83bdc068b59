package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.queries.alerts.AlertQueries;
import java.util.List;
import picocli.CommandLine.Command;

/** Closes alerts by hand. */
@Command(
    name = "resolve",
    description = {
      "Closes firing alerts by hand, and waits until they have resolved.",
      "Bad data still fails its job's status. Exit status 3 means that the monitor did not answer in time."
    },
    sortOptions = false)
public final class ResolveCommand extends AlertRequestCommand {
  @Override
  List<Alert> send(AlertQueries queries, List<Alert> firing) throws InterruptedException {
    queries.resolve(firing, by, note);
    return firing;
  }

  @Override
  boolean isApplied(Alert before, Alert after) {
    return !AlertQueries.isFiring(after);
  }
}
