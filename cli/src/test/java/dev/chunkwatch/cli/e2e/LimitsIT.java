package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LimitsIT {
  private static final String MANY_FILES =
      """
      import h5py, os, sys, time
      with h5py.File(sys.argv[1] + "/log.h5", "w") as file:
          for n in range(1800):
              open(f"{sys.argv[1]}/{n}", "w").close()
              if n % 10 == 0:
                  file[str(n)] = [n]
                  file.flush()
                  time.sleep(0.01 if os.path.exists(sys.argv[2]) else 0.1)
      """;

  private final Site site = Site.shared();

  @Test
  void aDiskThatRunsOutOfInodesIsLow() throws IOException {
    Path hurry = site.root.resolve("inodes-seen");
    try (var disk = new SmallDisk(site.folder("few-inodes"), "1g,nr_inodes=2000");
        var job =
            site.submit("inodes", Python.CURRENT.executable(), "-c", MANY_FILES, disk.path(), hurry)
                .start()) {
      JsonNode alert = site.awaitAlert("inodes", "space-low");
      Files.createFile(hurry);

      assertThat(alert.at("/evidence/free_inodes").asInt()).isBetween(1, 1000);
      assertThat(job.await().status()).isZero();
    }
  }

  /** The record fits the broker only because it is compressed, and its row would not. */
  @Test
  void aRowThatKafkaWouldRefuseIsADeadLetterAndTheMonitorCarriesOn() throws Exception {
    try (Site own = new Site()) {
      own.up("topics.partitions=1");
      var kafka =
          new KafkaCluster(
              ClientFile.read(own.data().resolve("client.properties")), Topics.DEFAULT);
      Heartbeat beat = new Heartbeat("h".repeat(1_200_000), "ada", true, 1, null);
      try (var producer =
          kafka.producer(Map.of("max.request.size", 2 << 20, "compression.type", "lz4"))) {
        producer.send(kafka.events().record(Key.node("huge"), new Envelope(beat))).get();
      }

      own.submit(
              "after",
              Python.CURRENT.executable(),
              "-c",
              "import h5py; h5py.File('a.h5', 'w').close()")
          .in(own.folder("after"))
          .output();

      own.settle("after").assertHealthy("a.h5");
      Command dead = own.kcat("-C", "-t", "chunkwatch.events.dead", "-e", "-q", "-f", "%k|%h\n");
      assertThat(dead.output())
          .startsWith("node:huge|chunkwatch.reason=it would make")
          .hasLineCount(1);
    }
  }
}
