package dev.chunkwatch.cli.stack;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.jobs.HostedSummary;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.process.FailureReporter;
import dev.chunkwatch.cli.process.Jvm;
import dev.chunkwatch.cli.process.Preloading;
import dev.chunkwatch.cli.roles.ProcessHealth;
import dev.chunkwatch.cli.roles.RoleStarter;
import dev.chunkwatch.cli.roles.ShutdownScope;
import dev.chunkwatch.cli.roles.SignInOptions;
import dev.chunkwatch.cli.roles.TokenFile;
import dev.chunkwatch.cli.stack.DataFolder.StackProperties;
import dev.chunkwatch.cli.stack.cap.FolderCap;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.connectors.Notifier;
import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.console.Console;
import dev.chunkwatch.console.Credentials;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.setup.TopicPlan;
import dev.chunkwatch.kafka.setup.TopicSetup;
import dev.chunkwatch.queries.access.QueryService;
import dev.chunkwatch.queries.listing.LiveSite;
import dev.chunkwatch.revalidator.Revalidator.Duty;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.WarmUp;
import dev.chunkwatch.streams.topology.Monitor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.utils.internals.Exit;
import org.jspecify.annotations.Nullable;

/** The broker and every server role, in this process. */
final class EmbeddedStack implements AutoCloseable {

  /** After a kill the broker must recover its log, which can take minutes. */
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);

  private final DataFolder data;
  private final StackProperties stored;
  private final ProcessHealth health = new ProcessHealth();
  private final String link;

  /**
   * Returns once all is ready, and announced. The scope closes what this starts. If the start fails
   * half way, it ends the process: such a broker may never shut down.
   *
   * @param httpPort null for a stack in the background, which has no console and no metrics
   */
  static EmbeddedStack start(
      DataFolder data,
      Settings settings,
      int kafkaPort,
      @Nullable Integer httpPort,
      ShutdownScope scope)
      throws IOException, InterruptedException {
    scope.own(new StackControl(data).claim());
    StackRequirements.check(data);
    // The broker ends the process when its folder fails it, by default with status 1.
    Exit.Procedure giveUp =
        (status, why) -> FailureReporter.halt(new IOException("the broker gave up"));
    Exit.setExitProcedure(giveUp);
    Exit.setHaltProcedure(giveUp);
    Runnable ready = StartTimeout.begin(START_TIMEOUT);
    try {
      EmbeddedStack stack =
          scope.own(new EmbeddedStack(data, settings, kafkaPort, httpPort, scope));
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
      ShutdownScope scope)
      throws Exception {
    this.data = data;
    Optional<AlertDestinations> outlets = Configuration.outlets(settings);
    StackProperties before = data.readProperties();
    stored =
        new StackProperties(
            before.secret(),
            port(kafkaPort, before.kafkaPort(), "--kafka-port"),
            httpPort == null ? before.httpPort() : port(httpPort, before.httpPort(), "--http-port"),
            settings.given().getOrDefault(Configuration.TOPIC_PREFIX.key(), before.topicPrefix()));
    data.writeProperties(stored);
    Path state = data.privateFolder("state");
    Future<?> rocksDb = prepareMeanwhile(state);

    KafkaCluster kafka = data.cluster();
    String token = httpPort == null ? null : TokenFile.read(data.tokenFile());
    Path queries = data.privateFolder(DataFolder.QUERIES);
    LiveSite site = null;
    if (token != null) {
      site = new LiveSite(kafka, queries);
      scope.own(listen(kafka, site, new SignInOptions().credentials(token, settings)));
    }
    link =
        token == null
            ? ""
            : " http=http://127.0.0.1:%d/?token=%s".formatted(stored.httpPort(), token);

    EmbeddedBroker broker =
        scope.own(
            new EmbeddedBroker(data.privateFolder("kafka"), stored.kafkaPort(), stored.secret()));
    try {
      TopicSetup.create(kafka, settings.withDefault(TopicPlan.PARTITIONS, "1"));
    } catch (ExecutionException | KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
    scope.own(new FolderCap(kafka, broker.logs(), settings, data.log()));
    rocksDb.get();
    if (site != null) {
      scope.own(site.start(new HostedSummary()));
    } else if (!Jvm.areTasksScarce()) {
      scope.own(new QueryService(kafka, queries, null).start(new HostedSummary()));
    }
    KafkaCluster ownKafka = data.ownCluster();
    Monitor monitor =
        new Monitor(
            ownKafka, settings, state, "embedded", Monitor.REST_WHEN_EMBEDDED, health.meters());
    health.watch(scope.own(monitor));
    if (site != null) {
      site.shareProcessWith(monitor);
    }
    outlets.ifPresent(all -> health.watch(scope.own(new Notifier(kafka, all, health.meters()))));
    health.watch(
        scope.own(
            RoleStarter.startRevalidator(
                ownKafka, settings, List.of(Duty.EMBEDDED), health.meters())));
    monitor.running().get();
    while (site != null
        && !health.isReady()
        && health.awaitFailure(Duration.ofMillis(20)).isEmpty()) {
      // Whoever reads the ready line may ask /readyz at once.
    }
  }

  /** Uses a second core while the broker starts. The result completes once RocksDB is loaded. */
  private static Future<?> prepareMeanwhile(Path state) {
    FutureTask<?> rocksDb = new FutureTask<>(() -> RoleStarter.loadRocksDb(state), null);
    Runnable work =
        () -> {
          rocksDb.run();
          Preloading.forStack();
          WarmUp.once(1);
        };
    Thread thread = new Thread(work, "warm-up");
    thread.setDaemon(true);
    thread.start();
    return rocksDb;
  }

  String describe() {
    return "kafka=127.0.0.1:%d%s data=%s".formatted(stored.kafkaPort(), link, data.path());
  }

  ProcessHealth health() {
    return health;
  }

  /** Tells commands to start another, before this one shuts down. */
  @Override
  public void close() throws IOException {
    data.withdraw();
  }

  private Console listen(KafkaCluster kafka, LiveSite site, Credentials credentials)
      throws IOException {
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), stored.httpPort());
    return new Console(
        kafka,
        site,
        address,
        credentials,
        new Console.HostProcess(health::isReady, health.metrics()));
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
