package dev.chunkwatch.cli.stack;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.process.FailureReporter;
import dev.chunkwatch.cli.roles.ProcessHealth;
import dev.chunkwatch.cli.roles.RoleStarter;
import dev.chunkwatch.cli.roles.ShutdownScope;
import dev.chunkwatch.cli.roles.TokenFile;
import dev.chunkwatch.cli.stack.DataFolder.StackProperties;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.connectors.Notifier;
import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.console.Console;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.setup.TopicPlan;
import dev.chunkwatch.kafka.setup.TopicSetup;
import dev.chunkwatch.revalidator.Revalidator.Duty;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.topology.Monitor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.utils.internals.Exit;
import org.jspecify.annotations.Nullable;

/** The broker and every server role, in this process. */
final class EmbeddedStack implements AutoCloseable {
  /** Reading a long log after a kill takes time, and nobody but a command is in a hurry. */
  private static final Duration MAX_START = Duration.ofMinutes(5);

  private final DataFolder data;
  private final StackProperties kept;
  private final ProcessHealth vitals = new ProcessHealth();
  private final String link;

  /**
   * Returns once all is ready, and announced. What it starts is left with {@code lifetime} to be
   * closed. If that fails half way, it ends the process: such a broker may never shut down.
   *
   * @param httpPort null for a stack in the background, which has no console and no metrics
   */
  static EmbeddedStack start(
      DataFolder data,
      Settings settings,
      int kafkaPort,
      @Nullable Integer httpPort,
      ShutdownScope lifetime)
      throws IOException, InterruptedException {
    lifetime.own(new StackControl(data).claim());
    StackRequirements.check(data);
    // The broker ends the process when its folder fails it, by default with status 1.
    Exit.Procedure giveUp =
        (status, why) -> FailureReporter.halt(new IOException("the broker gave up"));
    Exit.setExitProcedure(giveUp);
    Exit.setHaltProcedure(giveUp);
    Runnable ready = StartTimeout.begin(MAX_START);
    try {
      EmbeddedStack stack =
          lifetime.own(new EmbeddedStack(data, settings, kafkaPort, httpPort, lifetime));
      data.announce(httpPort == null);
      ready.run();
      return stack;
    } catch (Exception | Error e) {
      throw FailureReporter.halt(e);
    }
  }

  private EmbeddedStack(
      DataFolder data,
      Settings settings,
      int kafkaPort,
      @Nullable Integer httpPort,
      ShutdownScope lifetime)
      throws Exception {
    this.data = data;
    Optional<AlertDestinations> outlets = Configuration.outlets(settings);
    StackProperties before = data.readProperties();
    kept =
        new StackProperties(
            before.secret(),
            port(kafkaPort, before.kafkaPort(), "--kafka-port"),
            httpPort == null ? before.httpPort() : port(httpPort, before.httpPort(), "--http-port"),
            settings.given().getOrDefault(Configuration.TOPIC_PREFIX.key(), before.topicPrefix()));
    data.writeProperties(kept);
    Path state = data.privateFolder("state");
    CompletableFuture<Void> rocksDb =
        CompletableFuture.runAsync(() -> RoleStarter.loadRocksDb(state));

    KafkaCluster kafka = data.cluster();
    String token = httpPort == null ? null : TokenFile.read(data.tokenFile());
    Console console = token == null ? null : lifetime.own(listen(kafka, token));
    link =
        token == null
            ? ""
            : " http=http://127.0.0.1:%d/?token=%s".formatted(kept.httpPort(), token);

    lifetime.own(new EmbeddedBroker(data.privateFolder("kafka"), kept.kafkaPort(), kept.secret()));
    try {
      TopicSetup.create(kafka, settings.withDefault(TopicPlan.PARTITIONS, "1"));
    } catch (ExecutionException | KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
    if (console != null) {
      // Owned again, so that it stops before the broker does.
      lifetime.own(console.follow());
    }
    rocksDb.get();
    Monitor monitor = new Monitor(kafka, settings, state, "embedded", vitals.meters());
    vitals.watch(lifetime.own(monitor));
    outlets.ifPresent(all -> vitals.watch(lifetime.own(new Notifier(kafka, all, vitals.meters()))));
    vitals.watch(
        lifetime.own(
            RoleStarter.startRevalidator(kafka, settings, List.of(Duty.SHARE), vitals.meters())));
    monitor.running().get();
    while (console != null
        && !vitals.isReady()
        && vitals.awaitFailure(Duration.ofMillis(20)).isEmpty()) {
      // Whoever reads the ready line may ask /readyz at once.
    }
  }

  String describe() {
    return "kafka=127.0.0.1:%d%s data=%s".formatted(kept.kafkaPort(), link, data.path());
  }

  ProcessHealth vitals() {
    return vitals;
  }

  /** Tells commands to start another, before this one is taken apart. */
  @Override
  public void close() throws IOException {
    data.withdraw();
  }

  private Console listen(KafkaCluster kafka, String token) throws IOException {
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), kept.httpPort());
    return new Console(kafka, address, token, new Console.Host(vitals::isReady, vitals.metrics()));
  }

  /** The port that was asked for; or else the last one, if it is still free; or else any. */
  private static int port(int asked, int last, String flag) throws IOException {
    try {
      return EmbeddedBroker.freePort(asked != 0 ? asked : last);
    } catch (IOException e) {
      if (asked != 0) {
        throw new Refusal(
            "cannot listen on port %d (%s); give %s another, or 0 for any free one"
                .formatted(asked, e.getMessage(), flag),
            e);
      }
      return EmbeddedBroker.freePort(0);
    }
  }
}
