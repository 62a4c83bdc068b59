package dev.chunkwatch.cli.stack;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** Stops what commands have started in the background. */
@Command(
    name = "down",
    description = {
      "Stops the background stack and this spool's agents.",
      "The history stays, and so do events that an agent could not ship."
    })
public final class DownCommand implements Callable<Integer> {
  @Override
  public Integer call() throws IOException, InterruptedException {
    Terminal out = Terminal.standardError();
    // Agents first: they need the broker for their last events, and would start another.
    Set<ProcessHandle> agents = agentsOf(Environment.spool());
    // Each may drain for a while, so all are told before any is waited for.
    agents.forEach(ProcessHandle::destroy);
    for (ProcessHandle agent : agents) {
      Processes.stop(agent);
    }
    if (!agents.isEmpty()) {
      out.line(agents.size() == 1 ? "Stopped the agent." : "Stopped " + agents.size() + " agents.");
    }
    Optional<DataFolder.LiveStack> stack = Optional.empty();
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
    } else if (agents.isEmpty()) {
      out.line("Nothing was running.");
    }
    return 0;
  }

  /** Recorders too, which hold the same lock. */
  private static Set<ProcessHandle> agentsOf(Spool spool) throws IOException {
    Set<ProcessHandle> agents = new HashSet<>();
    Agent.of(spool.whole()).ifPresent(agents::add);
    for (Spool part : spool.parts()) {
      Agent.of(part).ifPresent(agents::add);
    }
    return agents;
  }
}
