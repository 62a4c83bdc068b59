package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.topology.TopologyDriver;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.test.TestRecord;

/**
 * The real topology on RocksDB. Its test driver has one partition, reads each record at once, and
 * cannot restart, so its only outages are the broker's.
 */
final class TopologyMonitor implements Monitors {
  private final KafkaCluster kafka = new KafkaCluster(Map.of(), Topics.DEFAULT);
  private final Simulation world;
  private final TopologyTestDriver driver;
  private final TestInputTopic<String, byte[]> log;
  private long wallClock;

  TopologyMonitor(Simulation world, Path stateFolder) {
    this.world = world;
    driver =
        TopologyDriver.start(kafka, Simulation.SETTINGS, stateFolder, SimulatedTime.instant(0));
    log =
        driver.createInputTopic(
            kafka.events().name(), new StringSerializer(), new ByteArraySerializer());
  }

  @Override
  public void append(Key key, Object body) {
    tick();
    Instant now = world.timeline.instant();
    world.broker.append(0, now, key, body);
    log.pipeInput(key.toString(), kafka.events().encode(new Envelope(body)), now);
    collect();
  }

  /** The topology ticks by itself, when its wall clock says so. */
  @Override
  public void tick() {
    long now = world.timeline.now();
    if (now > wallClock && world.outages.isMonitorUp(0, now)) {
      driver.advanceWallClockTime(Duration.ofMillis(now - wallClock));
      wallClock = now;
      collect();
    }
  }

  @Override
  public Set<String> state() {
    return TopologyDriver.storedKeys(driver);
  }

  @Override
  public void close() {
    driver.close();
  }

  private void collect() {
    SimulatedBroker broker = world.broker;
    Instant now = world.timeline.instant();
    take(kafka.events(), (key, value) -> broker.append(0, now, Key.parse(key), value.getBody()));
    take(kafka.alerts(), (key, alert) -> broker.publish(new EngineOutput.AlertChange(alert)));
    take(
        kafka.requests(),
        (key, r) ->
            broker.publish(
                new EngineOutput.RevalidatorWork(
                    Key.parse(key), r.getBody(), r.getUser(), r.getHost())));
    take(
        kafka.files(),
        (key, file) -> broker.publish(new EngineOutput.FileChange(Key.parse(key), file)));
    take(
        kafka.jobs(),
        (key, job) ->
            broker.publish(new EngineOutput.JobChange(key, job == null ? null : job.getBody())));
    if (!read(kafka.topics().deadLetters()).isEmpty()) {
      throw new AssertionError("a record has become a dead letter");
    }
  }

  private <T extends SpecificRecordBase> void take(Topic<T> topic, BiConsumer<String, T> each) {
    for (TestRecord<String, byte[]> record : read(topic.name())) {
      each.accept(record.key(), record.value() == null ? null : topic.decode(record.value()));
    }
  }

  private List<TestRecord<String, byte[]>> read(String topic) {
    return driver
        .createOutputTopic(topic, new StringDeserializer(), new ByteArrayDeserializer())
        .readRecordsToList();
  }
}
