package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.access.HostedCommand;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.Caller;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import picocli.CommandLine;

/** Runs {@link SummaryCommand} inside the embedded stack, for {@code run}'s stack_question.c. */
public final class HostedSummary implements HostedCommand {
  private final String user = Caller.ofThisProcess().user();
  private final String identity;

  /**
   * Notes which installation this is. An upgrade replaces files in {@code lib} or the whole folder,
   * and a {@code run} then no longer takes this stack's word.
   */
  public HostedSummary() throws IOException {
    Path lib = Environment.installation().resolve("lib");
    Instant changed = Files.getLastModifiedTime(lib).toInstant();
    identity =
        "run-summary %s %d.%09d"
            .formatted(
                Files.getAttribute(lib, "unix:ino"), changed.getEpochSecond(), changed.getNano());
  }

  @Override
  public String identity() {
    return identity;
  }

  @Override
  public int run(Call call, RecordSource records, PrintWriter output) throws InterruptedException {
    SummaryCommand command = new SummaryCommand();
    new CommandLine(command)
        .setExpandAtFiles(false)
        .parseArgs(call.arguments().toArray(String[]::new));
    Terminal out = Terminal.of(output, call.onTerminal(), call.environment());
    return command.report(records, true, new Caller(user, call.environment()), out);
  }
}
