package dev.chunkwatch.cli.cluster;

import static dev.chunkwatch.cli.cluster.Server.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.setup.TopicSetup;
import dev.chunkwatch.revalidator.Revalidator;
import dev.chunkwatch.revalidator.access.RevalidatorConfig;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.topology.Monitor;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MonitorIT {
  @ParameterizedTest
  @MethodSource("dev.chunkwatch.cli.cluster.TestKafka#available")
  void whatAnAgentShippedBeforeAnyMonitorRanGetsItsAlertAndVerdict(TestKafka kind)
      throws Exception {
    try (Deployment site = new Deployment()) {
      TestKafka.Started started = kind.start(site.folder("kafka"));
      site.own(started.broker());
      site.addAccount("node", started.clientFile());
      KafkaCluster kafka = site.kafka("node");
      Settings settings = new Settings(Map.of("topics.partitions", "2"));
      TopicSetup.ensure(kafka, settings);
      String ready = site.start("node", "agent", "--http-port", 0).awaitReady();
      SteadyJob job = site.own(new SteadyJob(site, "early", "node", true));
      job.end();
      assertThat(job.exitStatus()).isEqualTo(137);

      var meters = new SimpleMeterRegistry();
      var config = new RevalidatorConfig("here", 1, 0, List.of());
      site.own(
          new Monitor(
              kafka, settings, site.folder("state"), "only", Monitor.REST_ON_A_CLUSTER, meters));
      site.own(new Revalidator(kafka, config, List.of(Revalidator.Duty.SHARE), meters));
      Audit audit = site.own(new Audit(kafka));
      patiently("the verdict").until(() -> audit.isConcluded(job));

      assertThat(audit.checkAlerts(List.of(job))).isOne();
      audit.checkEvents(List.of(job));
      assertThat(Deployment.get(ready.replaceAll(".*http=(\\S+).*", "$1/metrics")))
          .contains("chunkwatch_agent_events_total " + meters.counter("chunkwatch.events").count());
    }
  }
}
