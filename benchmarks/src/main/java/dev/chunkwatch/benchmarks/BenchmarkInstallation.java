package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Measurements.require;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** One set of topics, and the roles that are started on it. */
final class BenchmarkInstallation implements AutoCloseable {
  final Path folder;
  final KafkaCluster kafka;
  private final String launcher;
  private final Map<String, String> environment;
  private final List<ServerProcess> servers = new ArrayList<>();
  private final Admin admin;

  BenchmarkInstallation(
      String launcher, Path folder, Map<String, String> environment, KafkaCluster kafka) {
    this.launcher = launcher;
    this.folder = folder;
    this.environment = environment;
    this.kafka = kafka;
    admin = kafka.admin();
  }

  ProcessBuilder command(String... words) {
    ProcessBuilder command = new ProcessBuilder(launcher).redirectError(Redirect.INHERIT);
    command.command().addAll(List.of(words));
    command.environment().putAll(environment);
    return command;
  }

  /** Starts a role, and returns once it is ready. */
  ServerProcess start(String role) throws IOException {
    ProcessBuilder command = command(role, "--http-port=0");
    if (role.equals("monitor")) {
      command.command().add("--state=" + folder.resolve("state-" + servers.size()));
    }
    ServerProcess server = new ServerProcess(command);
    servers.add(server);
    return server;
  }

  /** A reader of one whole topic, from its beginning. The caller sets its handler. */
  TopicReader reader(Topic<?> topic) {
    TopicReader reader = new TopicReader(kafka, Map.of());
    reader.assign(reader.partitions(topic));
    return reader;
  }

  Map<TopicPartition, Long> endOfLog() {
    try (TopicReader log = reader(kafka.events())) {
      return log.endOffsets(log.assignment());
    }
  }

  /** Waits until the monitors have committed their work on all that comes before these offsets. */
  void awaitCommit(Map<TopicPartition, Long> ends) throws ExecutionException, InterruptedException {
    while (!hasCommitted(ends)) {
      require(servers.stream().allMatch(ServerProcess::isAlive), "a role has ended");
      Thread.sleep(100);
    }
  }

  /**
   * Waits until they have committed all that is in the log now, and the records that this makes
   * them append.
   */
  void awaitMonitors() throws ExecutionException, InterruptedException {
    awaitCommit(endOfLog());
    awaitCommit(endOfLog());
  }

  private boolean hasCommitted(Map<TopicPartition, Long> ends)
      throws ExecutionException, InterruptedException {
    Map<TopicPartition, OffsetAndMetadata> committed =
        admin
            .listConsumerGroupOffsets(kafka.topics().monitorGroup())
            .partitionsToOffsetAndMetadata()
            .get();
    OffsetAndMetadata none = new OffsetAndMetadata(0);
    return ends.entrySet().stream()
        .allMatch(end -> committed.getOrDefault(end.getKey(), none).offset() >= end.getValue());
  }

  @Override
  public void close() {
    servers.forEach(ServerProcess::close);
    admin.close();
  }
}
