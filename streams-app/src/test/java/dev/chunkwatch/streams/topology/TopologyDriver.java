package dev.chunkwatch.streams.topology;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Settings;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;

/** Lends the monitor's topology to tests in other packages. */
public final class TopologyDriver {
  private TopologyDriver() {}

  public static TopologyTestDriver start(
      KafkaCluster kafka, Settings settings, Path stateFolder, Instant now) {
    Properties config = new Properties();
    config.put(StreamsConfig.APPLICATION_ID_CONFIG, "simulation");
    config.put(StreamsConfig.STATE_DIR_CONFIG, stateFolder.toString());
    config.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    MonitorMeters meters = new MonitorMeters(new SimpleMeterRegistry());
    return new TopologyTestDriver(
        MonitorTopology.build(kafka, settings, Monitor.REST_WHEN_EMBEDDED, meters), config, now);
  }

  /** What is in RocksDB, as opposed to the engine's cache. */
  public static Set<String> storedKeys(TopologyTestDriver driver) {
    Set<String> keys = new HashSet<>();
    try (var rows = ((RocksStore) driver.getStateStore(MonitorTopology.STORE)).wrapped().all()) {
      rows.forEachRemaining(row -> keys.add(row.key));
    }
    return keys;
  }
}
