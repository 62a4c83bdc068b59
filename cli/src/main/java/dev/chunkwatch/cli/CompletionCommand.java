package dev.chunkwatch.cli;

import dev.chunkwatch.cli.terminal.Terminal;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Prints a script that completes commands and flags. */
@Command(
    name = "completion",
    description = {
      "Prints a script with which bash or zsh completes commands and flags.",
      "Use it as: source <(chunkwatch completion)"
    })
final class CompletionCommand implements Runnable {
  @Spec private CommandSpec spec;

  @Override
  public void run() {
    Terminal.standardOutput()
        .line(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
  }
}
