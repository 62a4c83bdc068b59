package dev.chunkwatch.kafka.setup;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.UnusableTopicException;
import dev.chunkwatch.schemas.Settings;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;

/** Creates the topics that are missing, and refuses to go on with any that would lose data. */
public final class TopicSetup {
  static final String HELP =
      "ask Kafka's operators to run chunkwatch topics, or what chunkwatch topics --commands prints";

  private TopicSetup() {}

  /** Creates the missing topics on the embedded broker, where none needs checking. */
  public static void create(KafkaCluster kafka, Settings settings)
      throws ExecutionException, InterruptedException {
    try (Admin admin = kafka.admin()) {
      var existing = admin.listTopics().names().get();
      int partitions = settings.get(TopicPlan.PARTITIONS);
      List<TopicPlan> missing =
          TopicPlan.all(kafka.topics(), settings, partitions).stream()
              .filter(plan -> !existing.contains(plan.name()))
              .toList();
      create(admin, missing, 1);
    }
  }

  /** Checks a site's topics and creates the missing ones. Returns how they were before. */
  public static TopicSurvey ensure(KafkaCluster kafka, Settings settings)
      throws ExecutionException, InterruptedException {
    try (Admin admin = kafka.admin()) {
      TopicSurvey survey = new TopicSurvey(admin, kafka.topics(), settings);
      if (!survey.hidden().isEmpty()) {
        throw new UnusableTopicException(
            "this account may not see %s; ask Kafka's operators for the ACLs in docs/cluster.md"
                .formatted(String.join(", ", survey.hidden())));
      }
      if (!survey.faults().isEmpty()) {
        throw new UnusableTopicException(String.join(". ", survey.faults()));
      }
      create(admin, survey.toCreate(), survey.replicas());
      return survey;
    }
  }

  /** Like {@link #ensure}, but waits for a cluster that does not answer yet. */
  public static TopicSurvey ensureWhenReachable(KafkaCluster kafka, Settings settings)
      throws ExecutionException, InterruptedException {
    Retries retries = new Retries(RetryPolicy.DEFAULT, "use Kafka at " + kafka);
    while (true) {
      try {
        return ensure(kafka, settings);
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof RetriableException)) {
          throw e;
        }
        retries.waitAfter(e);
      }
    }
  }

  private static void create(Admin admin, List<TopicPlan> plans, int replicas)
      throws ExecutionException, InterruptedException {
    var topics = plans.stream().map(plan -> plan.withReplicas(replicas)).toList();
    Map<String, KafkaFuture<Void>> results = admin.createTopics(topics).values();
    for (TopicPlan planned : plans) {
      try {
        Objects.requireNonNull(results.get(planned.name())).get();
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof ApiException why) || why instanceof RetriableException) {
          throw e;
        } else if (!(why instanceof TopicExistsException) && !planned.optional()) {
          List<String> names = plans.stream().map(TopicPlan::name).toList();
          throw new UnusableTopicException(
              "cannot create %s (%s); %s"
                  .formatted(String.join(", ", names), why.getMessage(), HELP));
        }
      }
    }
  }
}
