package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.kafka.common.KafkaException;
import picocli.CommandLine.Mixin;

/** Runs one role in the foreground, and prints a line starting {@code ready} once it works. */
public abstract class RoleCommand implements Callable<Integer> {
  @Mixin protected HttpOptions http;
  @Mixin private SettingOptions options;

  protected abstract Role start(KafkaCluster kafka, Settings settings, ProcessHealth vitals)
      throws Exception;

  /** Starts to answer HTTP, before the role starts, and returns the link for the ready line. */
  protected String listen(KafkaCluster kafka, ProcessHealth vitals, ShutdownScope lifetime)
      throws IOException {
    return http.serve(vitals, lifetime);
  }

  /** A service that has lost its variable must not go on against a broker of its own. */
  protected boolean needsCluster() {
    return true;
  }

  @Override
  public final Integer call() throws Exception {
    Settings settings = options.load();
    if (needsCluster() && Environment.clusterFile().isEmpty()) {
      throw new Refusal(
          "set CHUNKWATCH_KAFKA_CONFIG to a Kafka client file; without a cluster, chunkwatch up"
              + " runs every role");
    }
    ProcessHealth vitals = new ProcessHealth();
    try (ShutdownScope lifetime = new ShutdownScope()) {
      KafkaCluster kafka = lifetime.own(Connection.open(settings)).cluster();
      String link = listen(kafka, vitals, lifetime);
      try {
        vitals.watch(lifetime.own(start(kafka, settings, vitals)));
      } catch (KafkaException e) {
        throw Connection.unreachable(kafka, e);
      }
      boolean announced = false;
      Optional<Throwable> failure = Optional.empty();
      while (failure.isEmpty()) {
        if (!announced && vitals.isReady()) {
          Terminal.standardOutput().line("ready http=" + link);
          announced = true;
        }
        failure = vitals.awaitFailure(Duration.ofMillis(announced ? 60_000 : 50));
      }
      throw Connection.unreachable(kafka, failure.get());
    }
  }
}
