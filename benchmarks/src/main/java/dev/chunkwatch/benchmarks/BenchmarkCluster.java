package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Measurements.require;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.io.Reader;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** The broker of a {@code chunkwatch up}, used as a site's cluster would be. */
final class BenchmarkCluster implements AutoCloseable {
  private final String launcher;
  private final Path folder;
  private final Path clientFile;
  private final ServerProcess broker;
  private final Map<String, String> client = new HashMap<>();
  private int installations;

  BenchmarkCluster(String launcher, Path folder) throws IOException {
    this.launcher = launcher;
    this.folder = folder;
    clientFile = folder.resolve("data/client.properties");
    ProcessBuilder up = new ProcessBuilder(launcher, "up", "--kafka-port=0", "--http-port=0");
    up.environment().put("CHUNKWATCH_DATA", folder.resolve("data").toString());
    up.environment().put("CHUNKWATCH_SPOOL", folder.resolve("spool").toString());
    broker = new ServerProcess(up.redirectError(Redirect.INHERIT));
    Properties properties = new Properties();
    try (Reader text = Files.newBufferedReader(clientFile)) {
      properties.load(text);
    }
    properties.forEach((key, value) -> client.put(key.toString(), value.toString()));
  }

  /**
   * Creates new topics with the default 12 partitions, and settings for the roles that use them.
   */
  BenchmarkInstallation install(String... settings) throws IOException, InterruptedException {
    String prefix = "round-" + ++installations;
    Path home = Files.createDirectory(folder.resolve(prefix));
    List<String> lines = new ArrayList<>(List.of(settings));
    lines.add("topics.prefix=" + prefix);
    Path settingsFile = Files.write(home.resolve("settings"), lines);
    Map<String, String> environment =
        Map.of(
            "CHUNKWATCH_KAFKA_CONFIG", clientFile.toString(),
            "CHUNKWATCH_CONFIG", settingsFile.toString(),
            "CHUNKWATCH_DATA", home.resolve("data").toString(),
            "CHUNKWATCH_SPOOL", home.resolve("spool").toString());
    BenchmarkInstallation made =
        new BenchmarkInstallation(
            launcher, home, environment, new KafkaCluster(client, new Topics(prefix)));
    Process topics = made.command("topics").redirectOutput(Redirect.DISCARD).start();
    require(topics.waitFor() == 0, "the topics were not created");
    return made;
  }

  @Override
  public void close() {
    broker.close();
  }
}
