package dev.chunkwatch.cli.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectIT {
  @TempDir Path folder;

  @Test
  void theCommittedConfigurationArchivesAlertsAndNoAbortedOne() throws Exception {
    Site site = Site.shared();
    Path client = site.data().resolve("client.properties");
    Files.copy(client, folder.resolve("client.properties"));
    KafkaCluster kafka = new KafkaCluster(ClientFile.read(client), Topics.DEFAULT);
    try (var producer = kafka.producer(Map.of("transactional.id", "archived"))) {
      producer.initTransactions();
      producer.beginTransaction();
      byte[] ghost = "{\"id\":\"ghost\",\"job\":\"aborted\"}".getBytes(UTF_8);
      producer.send(new ProducerRecord<>(kafka.topics().alertsJson(), "ghost", ghost)).get();
      producer.abortTransaction();
    }

    try (var connect = connect().start()) {
      Path writer = Site.example("swmr_killed.py");
      site.submit(
              "archived",
              Python.CURRENT.executable(),
              writer,
              site.folder("archived"),
              "--mode",
              "unflushed",
              "--pause",
              0)
          .run();
      var alert = site.awaitAlert("archived", "missing-close");

      Path archive = folder.resolve("alerts.jsonl");
      Polls.until(
          () -> {
            assertThat(Files.exists(archive)).as(connect.err()).isTrue();
            assertThat(Site.lines(Files.readString(archive))).contains(alert);
          });
      assertThat(Files.readString(archive)).doesNotContain("\"ghost\"");
    }
  }

  /** With nothing of ours on its class path, and our one jar as a plug-in. */
  private Command connect() throws IOException {
    Path plugins = Files.createDirectory(folder.resolve("plugins"));
    try (var jars =
        Files.newDirectoryStream(
            Project.file("cli/target/dist/lib"), "chunkwatch-connectors-*.jar")) {
      Files.copy(jars.iterator().next(), plugins.resolve("chunkwatch-connectors.jar"));
    }
    return Command.of(
            Path.of(System.getProperty("java.home"), "bin", "java"),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-cp",
            Files.readString(Project.file("connectors/target/connect.classpath")),
            "org.apache.kafka.connect.cli.ConnectStandalone",
            Project.file("deploy/connect/worker.properties"),
            Project.file("deploy/connect/archive.properties"))
        .in(folder);
  }
}
