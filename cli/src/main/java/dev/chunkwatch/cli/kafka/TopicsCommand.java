package dev.chunkwatch.cli.kafka;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.setup.HistoryRetention;
import dev.chunkwatch.kafka.setup.TopicPlan;
import dev.chunkwatch.kafka.setup.TopicSetup;
import dev.chunkwatch.kafka.setup.TopicSurvey;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Creates and checks the topics. */
@Command(
    name = "topics",
    description = {
      "Creates the topics that are missing, and checks the rest.",
      "If history.retention is set, it also gives that to the existing topics.",
      "A monitor creates and checks them as it starts, so this is for sites where it may not create any."
    })
public final class TopicsCommand implements Callable<Integer> {
  @Option(
      names = "--commands",
      description = "Only print a script that does it with Kafka's own tools. Needs no Kafka.")
  private boolean commands;

  @Mixin private SettingOptions options;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Settings settings = options.load();
    Terminal out = Terminal.standardOutput();
    if (commands) {
      Topics topics = new Topics(settings.get(Configuration.TOPIC_PREFIX));
      int partitions = settings.get(TopicPlan.PARTITIONS);
      for (TopicPlan plan : TopicPlan.all(topics, settings, partitions)) {
        out.line("kafka-topics.sh \"$@\" " + plan.arguments(settings.get(TopicPlan.REPLICAS)));
      }
      for (String arguments : new HistoryRetention(topics, settings).arguments()) {
        out.line("kafka-configs.sh \"$@\" " + arguments);
      }
      return 0;
    }
    try (Connection kafka = Connection.open(settings)) {
      setUp(kafka.cluster(), settings, out);
    }
    return 0;
  }

  private static void setUp(KafkaCluster kafka, Settings settings, Terminal out)
      throws InterruptedException {
    try {
      TopicSurvey before = TopicSetup.ensure(kafka, settings);
      before.found().forEach(out::line);
      for (TopicPlan plan : before.toCreate()) {
        out.line(
            "%s: created with partitions %d, replicas %d"
                .formatted(plan.name(), plan.partitions(), before.replicas()));
      }
      before.warnings().forEach(warning -> out.line("Warning: " + warning));
      if (kafka.dataFolder().isEmpty()) {
        new HistoryRetention(kafka.topics(), settings).apply(kafka, out::line);
      } else if (settings.given().containsKey(Topics.HISTORY.key())) {
        out.line("The embedded stack takes history.retention as it starts, from its own settings.");
      }
    } catch (ExecutionException | KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }
}
