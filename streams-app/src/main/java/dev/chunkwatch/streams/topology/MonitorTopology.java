package dev.chunkwatch.streams.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.AutoOffsetReset;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StreamPartitioner;

/**
 * The topology: one processor with one store, between the log and all other topics. Facts and ticks
 * go back into the log, so there is no repartition topic.
 */
final class MonitorTopology {
  static final String STORE = "state";

  /** Ticks have a sink of their own, because they choose their partition. */
  static final String TICKS = "ticks";

  private static final String LOG = "log";
  private static final String RULES = "rules";

  private MonitorTopology() {}

  /** Each sink but {@link #TICKS} has its topic's name. */
  @SuppressWarnings("removal") // The one abstract method of StreamPartitioner is deprecated.
  static Topology build(
      KafkaCluster kafka, Settings settings, Duration maxRest, MonitorMeters meters) {
    Topics topics = kafka.topics();
    ByteArrayDeserializer in = new ByteArrayDeserializer();
    ByteArraySerializer out = new ByteArraySerializer();
    Topology topology =
        new Topology()
            // A record's own timestamp may be missing, which is no reason to stop.
            .addSource(
                AutoOffsetReset.earliest(),
                LOG,
                (record, last) -> Math.max(0, record.timestamp()),
                in,
                in,
                topics.events())
            .addProcessor(RULES, () -> new LogProcessor(kafka, settings, maxRest, meters), LOG)
            .addStateStore(RocksStore.builder(STORE), RULES);
    for (String topic :
        List.of(
            topics.events(),
            topics.deadLetters(),
            topics.requests(),
            topics.files(),
            topics.health(),
            topics.silences(),
            topics.alerts(),
            topics.alertsJson())) {
      topology.addSink(topic, topic, out, out, RULES);
    }
    StreamPartitioner<byte[], byte[]> byJob =
        (topic, key, value, partitions) ->
            only(Topics.partitionOf(Topics.jobNameOf(new String(key, UTF_8)), partitions));
    StreamPartitioner<byte[], byte[]> byName =
        (topic, key, value, partitions) ->
            only(Integer.parseInt(Key.parse(new String(key, UTF_8)).name()));
    return topology
        .addSink(topics.jobs(), topics.jobs(), out, out, byJob, RULES)
        .addSink(TICKS, topics.events(), out, out, byName, RULES);
  }

  private static Optional<Set<Integer>> only(int partition) {
    return Optional.of(Set.of(partition));
  }
}
