package dev.chunkwatch.cli.roles;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import io.micrometer.core.instrument.FunctionCounter;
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

  @Mixin private HttpOptions http;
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
          Connection kafka = Connection.open(settings);
          Lifetime lifetime = new Lifetime()) {
        if (!onDemand) {
          // Most nodes have no use for a port, and the meters cost memory.
          String link = http.isGiven() ? " http=" + http.serve(vitalsOf(agent), lifetime) : "";
          Terminal.standardOutput()
              .line("ready" + link + " spool=" + Terminal.escape(spool.folder().toString()));
        }
        Runtime.getRuntime().addShutdownHook(new Thread(agent::stop, "drain"));
        agent.serve(kafka::reconnect, onDemand ? settings.get(Configuration.AGENT_IDLE) : null);
      }
    }
    return 0;
  }

  private static Vitals vitalsOf(Agent agent) {
    Vitals vitals = new Vitals();
    FunctionCounter.builder("chunkwatch.agent.events", agent, Agent::shipped)
        .description("Events that Kafka has taken")
        .register(vitals.meters());
    vitals.watch(
        new Role() {
          @Override
          public boolean isReady() {
            return !agent.isStuck();
          }

          @Override
          public void close() {}
        });
    return vitals;
  }
}
