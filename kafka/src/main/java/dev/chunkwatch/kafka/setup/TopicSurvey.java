package dev.chunkwatch.kafka.setup;

import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;

import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Compares the topics in a cluster with their plans. It changes nothing. */
public final class TopicSurvey {
  private static final int MAX_RECORD_BYTES = 1 << 20;

  private final int replicas;
  private final List<TopicPlan> missing = new ArrayList<>();
  private final List<String> hidden = new ArrayList<>();
  private final List<String> unchecked = new ArrayList<>();
  private final List<String> faults = new ArrayList<>();
  private final List<String> underReplicated = new ArrayList<>();
  private final List<String> found = new ArrayList<>();

  public TopicSurvey(Admin admin, Topics topics, Settings settings)
      throws ExecutionException, InterruptedException {
    int asked = settings.get(TopicPlan.REPLICAS);
    replicas =
        settings.given().containsKey(TopicPlan.REPLICAS.key())
            ? asked
            : Math.min(asked, admin.describeCluster().nodes().get().size());
    List<TopicPlan> plans = TopicPlan.all(topics, settings, logPartitions(admin, topics, settings));
    var described = admin.describeTopics(plans.stream().map(TopicPlan::name).toList());
    for (TopicPlan plan : plans) {
      try {
        TopicDescription topic =
            Objects.requireNonNull(described.topicNameValues().get(plan.name())).get();
        checkShape(plan, topic, topics);
        checkConfiguration(admin, plan);
      } catch (ExecutionException e) {
        if (e.getCause() instanceof UnknownTopicOrPartitionException) {
          missing.add(plan);
        } else if (e.getCause() instanceof AuthorizationException) {
          if (!plan.optional()) {
            hidden.add(plan.name());
          }
        } else {
          throw e;
        }
      }
    }
  }

  /** A line for each topic that is there. */
  public List<String> found() {
    return found;
  }

  /** The necessary topics that do not exist. */
  public List<String> missing() {
    return missing.stream().filter(plan -> !plan.optional()).map(TopicPlan::name).toList();
  }

  /** The necessary topics that this account may not describe. */
  public List<String> hidden() {
    return hidden;
  }

  /** Settings that would lose events or alerts, each with how to correct it. */
  public List<String> faults() {
    return faults;
  }

  public List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if (!underReplicated.isEmpty()) {
      warnings.add(
          "fewer than %d replicas: %s".formatted(replicas, String.join(", ", underReplicated)));
    }
    if (!unchecked.isEmpty()) {
      warnings.add(
          "settings not checked, for want of DescribeConfigs: " + String.join(", ", unchecked));
    }
    return warnings;
  }

  public int replicas() {
    return replicas;
  }

  public List<TopicPlan> toCreate() {
    return missing;
  }

  private static int logPartitions(Admin admin, Topics topics, Settings settings)
      throws ExecutionException, InterruptedException {
    try {
      var log = admin.describeTopics(List.of(topics.events())).allTopicNames().get();
      return log.values().iterator().next().partitions().size();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException
          || e.getCause() instanceof AuthorizationException) {
        return settings.get(TopicPlan.PARTITIONS);
      }
      throw e;
    }
  }

  private void checkShape(TopicPlan plan, TopicDescription topic, Topics topics) {
    int partitions = topic.partitions().size();
    int copies = topic.partitions().get(0).replicas().size();
    found.add("%s: partitions %d, replicas %d".formatted(plan.name(), partitions, copies));
    if (copies < replicas) {
      underReplicated.add(plan.name());
    }
    if (plan.name().equals(topics.alerts()) && partitions != 1) {
      faults.add(
          plan.name() + " must have one partition, which keeps alerts in order; make it anew");
    }
    if (plan.name().equals(topics.changelog()) && partitions != plan.partitions()) {
      faults.add(
          ("%s has %d partitions and the events have %d, which parts keys from their state; start"
                  + " anew under another topics.prefix")
              .formatted(plan.name(), partitions, plan.partitions()));
    }
  }

  private void checkConfiguration(Admin admin, TopicPlan plan)
      throws ExecutionException, InterruptedException {
    Config config;
    try {
      var resource = new ConfigResource(ConfigResource.Type.TOPIC, plan.name());
      config = admin.describeConfigs(List.of(resource)).all().get().values().iterator().next();
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof AuthorizationException)) {
        throw e;
      }
      unchecked.add(plan.name());
      return;
    }
    for (Map.Entry<String, String> required : plan.required().entrySet()) {
      ConfigEntry actual = config.get(required.getKey());
      if (actual != null && !required.getValue().equals(actual.value())) {
        fault(plan, actual, required.getValue());
      }
    }
    ConfigEntry maxBytes = config.get(MAX_MESSAGE_BYTES_CONFIG);
    if (maxBytes != null && Long.parseLong(maxBytes.value()) < MAX_RECORD_BYTES) {
      fault(plan, maxBytes, MAX_RECORD_BYTES + " or more");
    }
  }

  private void fault(TopicPlan plan, ConfigEntry actual, String wanted) {
    faults.add(
        "%s has %s=%s; set it to %s".formatted(plan.name(), actual.name(), actual.value(), wanted));
  }
}
