package dev.chunkwatch.cli.roles;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.agent.shipping.ShippingLoop;
import dev.chunkwatch.agent.shipping.ShippingLoop.ShutdownMode;
import dev.chunkwatch.agent.site.SiteAgent;
import dev.chunkwatch.cli.config.CaptureExclusions;
import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.process.Preloading;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.kafka.KafkaProbe;
import dev.chunkwatch.queries.access.Operators;
import dev.chunkwatch.queries.site.SiteServer;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import io.micrometer.core.instrument.FunctionCounter;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the agent. */
@Command(
    name = "agent",
    description = {
      "Ships this node's journals to Kafka.",
      "run starts one when it is needed, so this is for a site, or those who prefer a service."
    })
public final class AgentCommand implements Callable<Integer> {
  @Option(
      names = "--on-demand",
      description = "Leave when the spool has been empty for agent.idle.")
  private boolean onDemand;

  @Option(
      names = "--site",
      paramLabel = "DIR",
      description = "As root, serve every user's spool in this folder, and answer their commands.")
  private @Nullable Path site;

  @Mixin private HttpOptions http;
  @Mixin private SettingOptions options;

  private interface Work {
    void serve(ShippingLoop rounds) throws IOException, InterruptedException;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Settings settings = options.load();
    if (site != null) {
      serveSite(site, settings);
    } else {
      serveOwn(Environment.spool(), settings);
    }
    return 0;
  }

  private void serveSite(Path folder, Settings settings) throws IOException, InterruptedException {
    if (onDemand) {
      throw new Refusal("a site's agent stays for good; leave out --on-demand");
    } else if (Environment.clusterFile().isEmpty()) {
      throw new Refusal("--site needs a cluster; set CHUNKWATCH_KAFKA_CONFIG to its client file");
    }
    try (SiteAgent agent = claim(folder);
        SiteReading unusedReading = SiteReading.start(settings)) {
      CaptureExclusions.publish(settings, folder);
      Duration idleLimit = settings.get(Configuration.AGENT_IDLE);
      run(
          settings,
          ShutdownMode.CATCH_UP,
          "site=" + folder,
          rounds -> agent.serve(rounds, idleLimit));
    }
  }

  private static SiteAgent claim(Path site) {
    try {
      return SiteAgent.claim(site).orElseThrow(() -> new Refusal(site + " has an agent already"));
    } catch (AccessDeniedException e) {
      throw new Refusal("only root can serve " + site, e);
    } catch (IOException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
  }

  private void serveOwn(Spool spool, Settings settings) throws IOException, InterruptedException {
    if (Environment.site().isPresent()) {
      throw new Refusal(
          "the site's agent serves %s; unset CHUNKWATCH_SITE to have one of your own"
              .formatted(spool.folder()));
    } else if (spool.isRecorded()) {
      throw new Refusal(spool.folder() + " is recorded to a folder; chunkwatch ingest ships that");
    }
    Optional<Agent> claimed = Agent.claim(spool);
    if (claimed.isEmpty() && !onDemand) {
      throw new Refusal(spool.folder() + " has an agent already; chunkwatch down stops it");
    }
    if (claimed.isPresent()) {
      try (Agent agent = claimed.get()) {
        Duration idleLimit = onDemand ? settings.get(Configuration.AGENT_IDLE) : null;
        ShutdownMode farewell = spool.isPart() ? ShutdownMode.DRAIN : ShutdownMode.CATCH_UP;
        run(
            settings,
            farewell,
            "spool=" + spool.folder(),
            rounds -> agent.serve(rounds, idleLimit));
      }
    }
  }

  private void run(Settings settings, ShutdownMode farewell, String where, Work work)
      throws IOException, InterruptedException {
    Preloading.forAgent();
    try (Connection kafka = Connection.openForAgent(settings);
        ShippingLoop rounds = new ShippingLoop(kafka::reconnect, farewell);
        ShutdownScope scope = new ShutdownScope()) {
      if (site != null) {
        scope.own(listen(site, kafka, settings));
      }
      Runtime.getRuntime().addShutdownHook(new Thread(rounds::stop, "farewell"));
      if (!onDemand) {
        KafkaProbe probe = scope.own(KafkaProbe.start(rounds::findKafka));
        // Most nodes have no use for a port, and the meters cost memory.
        String link = http.isGiven() ? " http=" + http.serve(healthOf(rounds, probe), scope) : "";
        Terminal.standardOutput().line("ready" + link + " " + Terminal.escape(where));
      }
      work.serve(rounds);
    }
  }

  private static SiteServer listen(Path site, Connection kafka, Settings settings) {
    Operators operators = new Operators(settings.get(Operators.GROUP));
    try {
      return new SiteServer(site, kafka::reconnect, operators, new ConsoleLinks(settings));
    } catch (IOException e) {
      throw new Refusal("cannot make a socket in %s: %s".formatted(site, e.getMessage()), e);
    }
  }

  private static ProcessHealth healthOf(ShippingLoop rounds, KafkaProbe probe) {
    ProcessHealth health = new ProcessHealth();
    health.watch(probe);
    FunctionCounter.builder("chunkwatch.agent.events", rounds, ShippingLoop::shipped)
        .description("Events that Kafka has taken")
        .register(health.meters());
    health.watch(
        new Role() {
          @Override
          public boolean isReady() {
            return !rounds.isStuck();
          }

          @Override
          public void close() {}
        });
    return health;
  }
}
