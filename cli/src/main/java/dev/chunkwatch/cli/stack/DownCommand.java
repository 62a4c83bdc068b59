package dev.chunkwatch.cli.stack;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.terminal.Terminal;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** Stops what commands have started in the background. */
@Command(
    name = "down",
    description = {
      "Stops the background stack and this spool's agent.",
      "The history stays, and so do events that the agent could not ship."
    })
public final class DownCommand implements Callable<Integer> {
  @Override
  public Integer call() throws IOException, InterruptedException {
    Terminal out = Terminal.standardError();
    // The agent first: it needs the broker for its last events, and would start another.
    Optional<ProcessHandle> agent = Agent.of(Environment.spool());
    if (agent.isPresent()) {
      Processes.stop(agent.get());
      out.line("Stopped the agent.");
    }
    Optional<DataFolder.Live> stack = Optional.empty();
    DataFolder data = new DataFolder(Environment.dataFolder());
    if (Files.isDirectory(data.path())) {
      try (FileChannel start = data.lockFile("start")) {
        start.lock();
        StackControl control = new StackControl(data);
        stack = control.stopBackground();
        if (stack.isEmpty()) {
          // One that has just gone idle writes to the folder for a moment longer.
          control.claim().close();
        }
      }
    }
    if (stack.isPresent()) {
      out.line(
          stack.get().background()
              ? "Stopped the background stack."
              : "chunkwatch up still runs in the foreground, as pid "
                  + stack.get().process().pid()
                  + ".");
    } else if (agent.isEmpty()) {
      out.line("Nothing was running.");
    }
    return 0;
  }
}
