package dev.chunkwatch.cli;

import dev.chunkwatch.cli.terminal.Refusal;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Unmatched;

/** Lists {@code run} in the help. It is a native program, to which the launcher goes directly. */
@Command(name = "run", description = "Runs a command and its children under capture.")
final class RunCommand implements Runnable {
  @Unmatched List<String> arguments = new ArrayList<>();

  @Override
  public void run() {
    throw new Refusal(
        "run must be the first argument: chunkwatch run " + String.join(" ", arguments));
  }
}
