package dev.chunkwatch.kafka.setup;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_COMPACT;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_DELETE;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_MS_CONFIG;

import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * The intended shape and configuration of one topic.
 *
 * @param required the settings that Chunkwatch cannot work without
 * @param advised the settings that a site may change
 * @param optional whether Chunkwatch works without the topic, only slower
 * @param keepsHistory whether {@link Topics#HISTORY} is its retention
 */
public record TopicPlan(
    String name,
    int partitions,
    Map<String, String> required,
    Map<String, String> advised,
    boolean optional,
    boolean keepsHistory) {
  public static final Setting<Integer> PARTITIONS = Setting.count("topics.partitions", 12);
  public static final Setting<Integer> REPLICAS = Setting.count("topics.replicas", 3);

  private static final Map<String, String> DELETING =
      Map.of(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_DELETE);
  private static final Duration REQUEST_RETENTION = Duration.ofDays(7);
  private static final Duration LOOKUP_RETENTION = Duration.ofHours(1);

  /** Every topic. {@code partitions} is the event log's count, which the changelog must share. */
  public static List<TopicPlan> all(Topics topics, Settings settings, int partitions) {
    Duration history = settings.get(Topics.HISTORY);
    // Nodes' clocks disagree, so the log is stamped by the broker's.
    Map<String, String> brokerTime =
        Map.of(
            CLEANUP_POLICY_CONFIG,
            CLEANUP_POLICY_DELETE,
            MESSAGE_TIMESTAMP_TYPE_CONFIG,
            "LogAppendTime");
    return List.of(
        new TopicPlan(topics.events(), partitions, brokerTime, retention(history), false, true),
        forHistory(topics.deadLetters(), history),
        expiring(topics.requests(), partitions, REQUEST_RETENTION),
        expiring(topics.localRequests(), 1, REQUEST_RETENTION),
        expiring(topics.nodeRequests(), partitions, REQUEST_RETENTION),
        compacted(topics.files(), partitions, Map.of()),
        compacted(topics.jobs(), partitions, Map.of()),
        // Only closed segments are compacted, and a console reads the open one whole as it starts.
        compacted(topics.health(), 1, Map.of(SEGMENT_MS_CONFIG, "3600000")),
        forHistory(topics.alerts(), history),
        forHistory(topics.alertsJson(), history),
        compacted(topics.silences(), 1, Map.of()),
        forLookups(topics.lookups()),
        forLookups(topics.lookupAnswers()),
        compacted(topics.changelog(), partitions, Map.of()));
  }

  NewTopic withReplicas(int replicas) {
    return new NewTopic(name, partitions, (short) replicas).configs(configuration(replicas));
  }

  /** The arguments with which {@code kafka-topics.sh} creates it. */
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
    // Writes go on with one broker down, and with three replicas they survive a second failure.
    all.put(MIN_IN_SYNC_REPLICAS_CONFIG, replicas >= 3 ? "2" : "1");
    return all;
  }

  private static TopicPlan expiring(String name, int partitions, Duration time) {
    return new TopicPlan(name, partitions, DELETING, retention(time), false, false);
  }

  private static TopicPlan forHistory(String name, Duration time) {
    return new TopicPlan(name, 1, DELETING, retention(time), false, true);
  }

  private static TopicPlan forLookups(String name) {
    return new TopicPlan(name, 1, Map.of(), retention(LOOKUP_RETENTION), true, false);
  }

  private static TopicPlan compacted(String name, int partitions, Map<String, String> advised) {
    return new TopicPlan(
        name,
        partitions,
        Map.of(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_COMPACT),
        advised,
        false,
        false);
  }

  private static Map<String, String> retention(Duration time) {
    return Map.of(RETENTION_MS_CONFIG, Long.toString(time.toMillis()));
  }
}
