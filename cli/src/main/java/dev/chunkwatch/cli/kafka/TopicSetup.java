package dev.chunkwatch.cli.kafka;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TopicExistsException;

/** Creates the topics that are missing, with the cluster's own replication factor. */
public final class TopicSetup {
  private TopicSetup() {}

  public static void create(Destination kafka, Settings settings) throws InterruptedException {
    try (Admin admin = kafka.admin()) {
      Set<String> existing = admin.listTopics().names().get();
      List<NewTopic> missing =
          wanted(kafka.topics(), settings).stream()
              .filter(topic -> !existing.contains(topic.name()))
              .toList();
      for (KafkaFuture<Void> created : admin.createTopics(missing).values().values()) {
        await(created);
      }
    } catch (ExecutionException | KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  private static void await(KafkaFuture<Void> created)
      throws ExecutionException, InterruptedException {
    try {
      created.get();
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof TopicExistsException)) {
        throw e;
      }
    }
  }

  private static List<NewTopic> wanted(Topics topics, Settings settings) {
    int partitions = settings.get(Configuration.PARTITIONS);
    String millis = Long.toString(settings.get(Configuration.HISTORY).toMillis());
    Map<String, String> history = Map.of(TopicConfig.RETENTION_MS_CONFIG, millis);
    Map<String, String> latest =
        Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT);
    // Only closed segments are compacted, and a console reads the open one whole as it starts.
    Map<String, String> brief = new HashMap<>(latest);
    brief.put(TopicConfig.SEGMENT_MS_CONFIG, Long.toString(Duration.ofHours(1).toMillis()));
    // Nodes' clocks disagree, so the log is stamped by the broker's.
    Map<String, String> log =
        Map.of(
            TopicConfig.RETENTION_MS_CONFIG,
            millis,
            TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG,
            "LogAppendTime");
    return List.of(
        topic(topics.events(), partitions, log),
        topic(topics.deadLetters(), 1, history),
        topic(topics.requests(), partitions, history),
        topic(topics.files(), partitions, latest),
        topic(topics.jobs(), partitions, latest),
        topic(topics.health(), 1, brief),
        topic(topics.alerts(), 1, history),
        topic(topics.alertsJson(), 1, history));
  }

  private static NewTopic topic(String name, int partitions, Map<String, String> config) {
    return new NewTopic(name, Optional.of(partitions), Optional.empty()).configs(config);
  }
}
