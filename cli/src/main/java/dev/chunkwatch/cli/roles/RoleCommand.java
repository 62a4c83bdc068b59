package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.KafkaProbe;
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

  protected abstract Role start(KafkaCluster kafka, Settings settings, ProcessHealth health)
      throws Exception;

  /** Starts to answer HTTP, before the role starts, and returns the link for the ready line. */
  protected String listen(
      KafkaCluster kafka, Settings settings, ProcessHealth health, ShutdownScope scope)
      throws IOException {
    return http.serve(health, scope);
  }

  /** Whether it refuses to run without a client file, rather than start an embedded stack. */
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
    ProcessHealth health = new ProcessHealth();
    try (ShutdownScope scope = new ShutdownScope()) {
      KafkaCluster kafka = scope.own(Connection.open(settings)).cluster();
      health.watch(scope.own(KafkaProbe.start(() -> kafka)));
      String link = listen(kafka, settings, health, scope);
      try {
        health.watch(scope.own(start(kafka, settings, health)));
      } catch (KafkaException e) {
        throw Connection.unreachable(kafka, e);
      }
      boolean announced = false;
      Optional<Throwable> failure = Optional.empty();
      while (failure.isEmpty()) {
        if (!announced && health.isReady()) {
          Terminal.standardOutput().line("ready http=" + link);
          announced = true;
        }
        failure = health.awaitFailure(Duration.ofMillis(announced ? 60_000 : 50));
      }
      throw Connection.unreachable(kafka, failure.get());
    }
  }
}
