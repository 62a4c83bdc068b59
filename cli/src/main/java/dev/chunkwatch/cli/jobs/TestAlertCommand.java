package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.journal.ProcessStat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Tries the destinations of alerts. */
@Command(
    name = "test-alert",
    description = {
      "Sends a test alert to destinations, whatever their routes, and says what happened to each.",
      "It needs no Kafka, and exits 1 if any did not take it."
    })
public final class TestAlertCommand implements Callable<Integer> {
  @Parameters(paramLabel = "NAME", description = "As in notify.NAME.type. Default: all.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--severity",
      paramLabel = "WORD",
      description = "info, warning or critical. Default: warning.")
  private Severity severity = Severity.WARNING;

  @Mixin private SettingOptions options;

  @Override
  public Integer call() throws IOException, InterruptedException {
    AlertDestinations outlets = Configuration.requireOutlets(options.load());
    Map<String, Optional<String>> failures;
    try {
      failures =
          outlets.test(names, severity, System.getProperty("user.name"), ProcessStat.hostName());
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
    Terminal out = Terminal.standardOutput();
    failures.forEach(
        (name, failure) ->
            out.line(
                name
                    + ": "
                    + failure.map(why -> "failed: " + Terminal.escape(why)).orElse("delivered")));
    return failures.values().stream().anyMatch(Optional::isPresent) ? 1 : 0;
  }
}
