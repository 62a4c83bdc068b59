package dev.chunkwatch.cli.roles;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the agent. */
@Command(
    name = "agent",
    description = {
      "Ships this node's journals to Kafka.",
      "run starts one when it is needed, so this is for those who prefer a service."
    })
public final class AgentCommand implements Callable<Integer> {
  @Option(
      names = "--on-demand",
      description = "Leave when the spool has been empty for agent.idle.")
  private boolean onDemand;

  @Mixin private SettingOptions options;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Settings settings = options.load();
    Spool spool = Environment.spool();
    Optional<Agent> claimed = Agent.claim(spool);
    if (claimed.isEmpty() && !onDemand) {
      throw new Refusal(spool.folder() + " has an agent already; chunkwatch down stops it");
    }
    if (claimed.isPresent()) {
      try (Agent agent = claimed.get();
          Connection kafka = Connection.open(settings)) {
        Runtime.getRuntime().addShutdownHook(new Thread(agent::stop, "drain"));
        agent.serve(kafka::reconnect, onDemand ? settings.get(Configuration.AGENT_IDLE) : null);
      }
    }
    return 0;
  }
}
