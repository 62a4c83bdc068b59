package dev.chunkwatch.kafka.setup;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_COMPACT;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_DELETE;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_MS_CONFIG;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * How one topic should be.
 *
 * @param required the part of its configuration that we cannot work without
 * @param advised the part that a site may change
 */
public record TopicPlan(
    String name, int partitions, Map<String, String> required, Map<String, String> advised) {
  private static final Duration REQUESTS_KEPT = Duration.ofDays(7);

  /** {@code partitions} is the log's number, which the monitors' changelog must share. */
  public static List<TopicPlan> all(Topics topics, Settings settings, int partitions) {
    Duration history = settings.get(Configuration.HISTORY);
    // Nodes' clocks disagree, so the log is stamped by the broker's.
    Map<String, String> stamped =
        Map.of(
            CLEANUP_POLICY_CONFIG,
            CLEANUP_POLICY_DELETE,
            MESSAGE_TIMESTAMP_TYPE_CONFIG,
            "LogAppendTime");
    return List.of(
        new TopicPlan(topics.events(), partitions, stamped, retention(history)),
        kept(topics.deadLetters(), 1, history),
        kept(topics.requests(), partitions, REQUESTS_KEPT),
        kept(topics.localRequests(), 1, REQUESTS_KEPT),
        compacted(topics.files(), partitions, Map.of()),
        compacted(topics.jobs(), partitions, Map.of()),
        // Only closed segments are compacted, and a console reads the open one whole as it starts.
        compacted(topics.health(), 1, Map.of(SEGMENT_MS_CONFIG, "3600000")),
        kept(topics.alerts(), 1, history),
        kept(topics.alertsJson(), 1, history),
        compacted(topics.changelog(), partitions, Map.of()));
  }

  NewTopic withReplicas(int replicas) {
    return new NewTopic(name, partitions, (short) replicas).configs(configuration(replicas));
  }

  /** For Kafka's own tool. */
  public String arguments(int replicas) {
    return "--create --if-not-exists --topic %s --partitions %d --replication-factor %d"
            .formatted(name, partitions, replicas)
        + configuration(replicas).entrySet().stream()
            .map(entry -> " --config " + entry)
            .collect(Collectors.joining());
  }

  private Map<String, String> configuration(int replicas) {
    Map<String, String> all = new TreeMap<>(required);
    all.putAll(advised);
    // Outputs have the time of their event, which is in the future once a clock has been set back.
    all.put(MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG, Long.toString(Long.MAX_VALUE));
    // One broker may be away, and with three or more what was acknowledged outlives another.
    all.put(MIN_IN_SYNC_REPLICAS_CONFIG, replicas >= 3 ? "2" : "1");
    return all;
  }

  private static TopicPlan kept(String name, int partitions, Duration time) {
    return new TopicPlan(
        name, partitions, Map.of(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_DELETE), retention(time));
  }

  private static TopicPlan compacted(String name, int partitions, Map<String, String> advised) {
    return new TopicPlan(
        name, partitions, Map.of(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_COMPACT), advised);
  }

  private static Map<String, String> retention(Duration time) {
    return Map.of(RETENTION_MS_CONFIG, Long.toString(time.toMillis()));
  }
}
