package dev.chunkwatch.streams.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.engine.Engine;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TopologyTestDriver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RocksStoreTest {
  private static final Heartbeat BEAT = new Heartbeat("host", "user", true, 1, null);

  private final KafkaCluster kafka = new KafkaCluster(Map.of(), Topics.DEFAULT);

  @Test
  void cachedRowsReachTheChangelogWithTheirCommitOrNever(@TempDir Path folder) {
    try (TopologyTestDriver driver =
        TopologyDriver.start(kafka, Settings.DEFAULTS, folder, Instant.EPOCH)) {
      var changelog =
          driver.createOutputTopic(
              "simulation-state-changelog", new StringDeserializer(), new ByteArrayDeserializer());
      driver
          .createInputTopic(
              kafka.events().name(), new StringSerializer(), new ByteArraySerializer())
          .pipeInput("node:committed", kafka.events().encode(new Envelope(BEAT)), Instant.EPOCH);
      assertThat(changelog.readKeyValuesToMap()).containsKey("node:committed\0");

      RocksStore store = (RocksStore) driver.getStateStore(MonitorTopology.STORE);
      Engine engine = store.startEngine(Rules.ALL);
      engine.apply(Key.node("lost"), BEAT, Instant.EPOCH, 1);
      store.clearCache();
      store.flushCache();
      assertThat(TopologyDriver.storedKeys(driver))
          .contains("node:committed\0")
          .doesNotContain("node:lost\0");
    }
  }
}
