package dev.chunkwatch.kafka.setup;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Settings;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;

/** Creates the topics that are missing, and refuses to go on with any that would lose data. */
public final class TopicSetup {
  private static final String HELP =
      "ask Kafka's operators to run chunkwatch topics, or what chunkwatch topics --commands prints";

  private TopicSetup() {}

  /** For a broker of our own, on which nobody has changed them. */
  public static void create(KafkaCluster kafka, Settings settings) throws InterruptedException {
    try (Admin admin = kafka.admin()) {
      var existing = admin.listTopics().names().get();
      int partitions = settings.get(Configuration.PARTITIONS);
      List<TopicPlan> missing =
          TopicPlan.all(kafka.topics(), settings, partitions).stream()
              .filter(plan -> !existing.contains(plan.name()))
              .toList();
      create(admin, missing, 1);
    } catch (ExecutionException | KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  /** For a cluster. Returns how the topics were before. */
  public static TopicSurvey ensure(KafkaCluster kafka, Settings settings)
      throws InterruptedException {
    try (Admin admin = kafka.admin()) {
      TopicSurvey survey = new TopicSurvey(admin, kafka.topics(), settings);
      if (!survey.hidden().isEmpty()) {
        throw new Refusal(
            "this account may not see %s; ask Kafka's operators for the ACLs in docs/cluster.md"
                .formatted(String.join(", ", survey.hidden())));
      }
      if (!survey.faults().isEmpty()) {
        throw new Refusal(String.join(". ", survey.faults()));
      }
      create(admin, survey.toCreate(), survey.replicas());
      return survey;
    } catch (ExecutionException | KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  private static void create(Admin admin, List<TopicPlan> plans, int replicas)
      throws ExecutionException, InterruptedException {
    var topics = plans.stream().map(plan -> plan.withReplicas(replicas)).toList();
    for (KafkaFuture<Void> created : admin.createTopics(topics).values().values()) {
      try {
        created.get();
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof ApiException why) || why instanceof RetriableException) {
          throw e;
        } else if (!(why instanceof TopicExistsException)) {
          List<String> names = plans.stream().map(TopicPlan::name).toList();
          throw new Refusal(
              "cannot create %s (%s); %s"
                  .formatted(String.join(", ", names), why.getMessage(), HELP),
              e);
        }
      }
    }
  }
}
