package dev.chunkwatch.cli.stack;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.kafka.TopicSetup;
import dev.chunkwatch.cli.roles.Lifetime;
import dev.chunkwatch.cli.roles.Roles;
import dev.chunkwatch.cli.roles.Vitals;
import dev.chunkwatch.cli.roles.VitalsServer;
import dev.chunkwatch.cli.stack.DataFolder.Kept;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.Monitor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;

/** The broker and every server role, in this process. */
final class Stack implements AutoCloseable {
  private final DataFolder data;
  private final Kept kept;
  private final Vitals vitals = new Vitals();

  /** Returns once all is ready. What it starts is left with {@code lifetime} to be closed. */
  Stack(DataFolder data, Settings settings, int kafkaPort, int httpPort, Lifetime lifetime)
      throws Exception {
    this.data = data;
    Kept before = data.kept();
    var address =
        new InetSocketAddress("127.0.0.1", port(httpPort, before.httpPort(), "--http-port"));
    VitalsServer health = lifetime.own(new VitalsServer(address, vitals));
    kept =
        new Kept(
            before.secret(),
            port(kafkaPort, before.kafkaPort(), "--kafka-port"),
            health.port(),
            settings.given().getOrDefault(Configuration.TOPIC_PREFIX.key(), before.topicPrefix()));
    data.keep(kept);
    Path state = data.privateFolder("state");
    CompletableFuture<Void> rocksDb = CompletableFuture.runAsync(() -> Roles.loadRocksDb(state));

    lifetime.own(new Broker(data.privateFolder("kafka"), kept.kafkaPort(), kept.secret()));
    Destination kafka = data.destination();
    TopicSetup.create(kafka, settings);
    rocksDb.get();
    Monitor monitor = new Monitor(kafka, settings, state, "embedded", vitals.meters());
    vitals.watch(lifetime.own(monitor));
    vitals.watch(lifetime.own(Roles.startRevalidator(kafka, settings, vitals.meters())));
    monitor.running().get();
  }

  String describe() {
    return "kafka=127.0.0.1:%d http=http://127.0.0.1:%d data=%s"
        .formatted(kept.kafkaPort(), kept.httpPort(), data.path());
  }

  Vitals vitals() {
    return vitals;
  }

  /** Tells commands to start another, before this one is taken apart. */
  @Override
  public void close() throws IOException {
    data.withdraw();
  }

  /** The port that was asked for; or else the last one, if it is still free; or else any. */
  private static int port(int asked, int last, String flag) throws IOException {
    try {
      return Broker.freePort(asked != 0 ? asked : last);
    } catch (IOException e) {
      if (asked != 0) {
        throw new Refusal(
            "cannot listen on port %d (%s); give %s another, or 0 for any free one"
                .formatted(asked, e.getMessage(), flag),
            e);
      }
      return Broker.freePort(0);
    }
  }
}
