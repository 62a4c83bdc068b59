package dev.chunkwatch.kafka.setup;

import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.UnusableTopicException;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Applies {@code history.retention} to existing topics, but only if it is given. The default must
 * not replace a site's longer retention, because that would delete history.
 */
public final class HistoryRetention {
  private final List<String> names;
  private final long millis;

  public HistoryRetention(Topics topics, Settings settings) {
    boolean given = settings.given().containsKey(Topics.HISTORY.key());
    names =
        TopicPlan.all(topics, settings, 1).stream()
            .filter(plan -> given && plan.keepsHistory())
            .map(TopicPlan::name)
            .toList();
    millis = settings.get(Topics.HISTORY).toMillis();
  }

  /** For each topic, the arguments with which {@code kafka-configs.sh} does the same. */
  public List<String> arguments() {
    String format = "--alter --entity-type topics --entity-name %s --add-config %s=%d";
    return names.stream().map(name -> format.formatted(name, RETENTION_MS_CONFIG, millis)).toList();
  }

  /** Gives {@code changes} a line for each topic as soon as it is changed. */
  public void apply(KafkaCluster kafka, Consumer<String> changes)
      throws ExecutionException, InterruptedException {
    if (names.isEmpty()) {
      return;
    }
    try (Admin admin = kafka.admin()) {
      for (String name : names) {
        try {
          apply(admin, name, changes);
        } catch (ExecutionException e) {
          if (e.getCause() instanceof AuthorizationException) {
            throw new UnusableTopicException(
                "this account may not set the retention of %s; %s"
                    .formatted(name, TopicSetup.HELP));
          } else if (!(e.getCause() instanceof UnknownTopicOrPartitionException)) {
            // A topic that a broker does not know yet has just been created with this retention.
            throw e;
          }
        }
      }
    }
  }

  private void apply(Admin admin, String name, Consumer<String> changes)
      throws ExecutionException, InterruptedException {
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
    Config config =
        Objects.requireNonNull(admin.describeConfigs(List.of(topic)).all().get().get(topic));
    long before = Long.parseLong(config.get(RETENTION_MS_CONFIG).value());
    if (before == millis) {
      return;
    }
    var entry = new ConfigEntry(RETENTION_MS_CONFIG, Long.toString(millis));
    var change = new AlterConfigOp(entry, AlterConfigOp.OpType.SET);
    admin.incrementalAlterConfigs(Map.of(topic, List.of(change))).all().get();
    changes.accept(describeChange(name, before, millis));
  }

  /** The times are in milliseconds, and negative for no limit. */
  public static String describeChange(String name, long before, long millis) {
    return "%s: retention changed from %s to %s%s"
        .formatted(
            name,
            describe(before),
            describe(millis),
            before < 0 || millis < before ? "; Kafka will delete older records" : "");
  }

  private static String describe(long millis) {
    Duration time = Duration.ofMillis(millis);
    if (millis < 0) {
      return "unlimited";
    }
    return time.toDays() > 0 && time.equals(Duration.ofDays(time.toDays()))
        ? Units.count(time.toDays(), "day")
        : Units.duration(time);
  }
}
