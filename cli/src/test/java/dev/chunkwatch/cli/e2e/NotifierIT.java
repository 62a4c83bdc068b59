package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import dev.chunkwatch.testing.Receiver;
import dev.chunkwatch.testing.Receiver.Answer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NotifierIT {
  private static final String SECRET = "S3CRET";

  @AutoClose private final Receiver slack = new Receiver();
  @AutoClose private final Receiver hook = new Receiver();
  @AutoClose private final Receiver alertmanager = new Receiver();
  @TempDir Path folder;
  private Path settings;
  private Path log;

  @BeforeEach
  void writeSettings() throws IOException {
    log = folder.resolve("alerts.jsonl");
    Files.writeString(folder.resolve("url"), slack.url() + "/services/" + SECRET + "\n");
    Files.writeString(folder.resolve("key"), "whsec_" + SECRET.repeat(6) + "\n");
    settings =
        Files.writeString(
            folder.resolve("settings"),
            """
            notify.chat.type = slack
            notify.chat.url-file = %1$s/url
            notify.chat.group-wait = 2s
            notify.hook.type = webhook
            notify.hook.url = %2$s/?token=%4$s
            notify.hook.secret-file = %1$s/key
            notify.hook.timeout = 5s
            notify.hook.group-wait = 2s
            notify.am.type = alertmanager
            notify.am.url = %3$s
            notify.am.resend = 1s
            notify.log.type = jsonl
            notify.log.file = %1$s/alerts.jsonl
            """
                .formatted(folder, hook.url(), alertmanager.url(), SECRET));
  }

  @Test
  void twoNotifiersLoseNothingToA429AHungDestinationAndAKill() throws Exception {
    Site site = Site.shared();
    KafkaCluster kafka =
        new KafkaCluster(
            ClientFile.read(site.data().resolve("client.properties")), new Topics("two"));
    try (var admin = kafka.admin()) {
      admin.createTopics(List.of(new NewTopic("two.alerts", 1, (short) 1))).all().get();
    }
    Command notifier =
        site.asClient(site.command("notifier", "--set", "topics.prefix=two"))
            .env("CHUNKWATCH_CONFIG", settings);
    Answer later = new Answer(429, "rate_limited", Map.of("Retry-After", "2"));
    slack.answer(body -> slack.requests().isEmpty() ? later : Answer.OK);
    hook.answer(body -> Answer.SILENCE);

    try (var producer = kafka.producer(Map.of("transactional.id", "two"))) {
      producer.initTransactions();
      publish(producer, kafka, "earlier", 1, Instant.now().minus(Duration.ofDays(2)));
      try (var first = notifier.start()) {
        String metrics = Polls.link(first) + "/metrics";
        try (var second = notifier.start()) {
          Polls.link(second);
          publish(producer, kafka, "killed", 5000, Instant.now());

          Polls.until(
              () ->
                  assertThat(Polls.get(metrics))
                      .contains(
                          "chunkwatch_alerts_firing{severity=\"critical\"} 5001.0",
                          "chunkwatch_notifier_backlog{destination=\"hook\"} 5000.0",
                          "chunkwatch_notifier_backlog{destination=\"chat\"} 0.0",
                          "chunkwatch_notifier_backlog{destination=\"log\"} 0.0",
                          "chunkwatch_notifier_deliveries_total{destination=\"chat\"} 1.0",
                          "chunkwatch_notifier_failures_total{destination=\"chat\"} 1.0")
                      .containsPattern("failures_total.destination=\"hook\". [1-9]"));
          Polls.until(
              () ->
                  assertThat(first.err())
                      .contains("hook, and will try again: it gave no answer", "skipped"));
          assertThat(first.err() + first.out() + Polls.get(metrics)).doesNotContain(SECRET);

          first.process().destroyForcibly().waitFor();
          int refreshes = alertmanager.requests().size() + 1;
          hook.answer(body -> Answer.OK);
          publish(producer, kafka, "next", 1, Instant.now());

          Polls.until(() -> assertThat(hook.accepted()).hasSize(2));
          Polls.until(() -> assertThat(slack.accepted()).last().asString().contains("job next"));
          Polls.until(() -> assertThat(Files.readString(log)).contains("next/0"));
          Polls.until(
              () ->
                  assertThat(alertmanager.accepted().stream().skip(refreshes))
                      .anyMatch(body -> body.contains("earlier") && body.contains("\"5000\"")));
        }
      }
    }
    List<Receiver.Request> asked = slack.requests();
    assertThat(asked).extracting(Receiver.Request::status).containsExactly(429, 200, 200);
    assertThat(asked.get(1).time()).isAfter(asked.get(0).time().plusSeconds(2));
    assertThat(asked.get(1).body()).contains("(5,000 alerts) in job killed", "4,997 more targets");
    assertThat(Site.lines(String.join("\n", hook.accepted())))
        .extracting(message -> message.at("/data/job").asText() + " " + message.at("/data/changed"))
        .containsExactly("killed 5000", "next 1");
    assertThat(Site.lines(Files.readString(log))).hasSize(5001).doesNotHaveDuplicates();
  }

  @Test
  void aBackgroundStackDeliversARealKill() throws IOException {
    try (Site site = new Site()) {
      Path writer = Site.example("swmr_killed.py");
      site.run(
              "bg",
              Python.CURRENT.executable(),
              writer,
              site.folder("bg"),
              "--mode",
              "unflushed",
              "--pause",
              0)
          .env("CHUNKWATCH_CONFIG", settings)
          .run();

      Polls.until(() -> assertThat(slack.accepted()).isNotEmpty());
      Polls.until(() -> assertThat(Files.readString(log)).contains("missing-close"));
      assertThat(slack.accepted().get(0))
          .contains(
              "CRITICAL", "missing-close", "unflushed-swmr", "in job bg", "chunkwatch salvage");
    }
  }

  @Test
  void aTestAlertSaysWhatHappenedToEach() {
    Command test = Site.shared().command("test-alert").env("CHUNKWATCH_CONFIG", settings);
    slack.answer(body -> new Answer(404, "no_service"));
    hook.close();

    Command.Result all = test.run();

    assertThat(all.out().lines())
        .containsExactly(
            "am: delivered",
            "chat: failed: it answers 404 (no_service)",
            "hook: failed: it takes no connection",
            "log: delivered");
    assertThat(all.status()).isOne();
    assertThat(test.with("am", "--severity", "critical").output()).isEqualTo("am: delivered\n");
    JsonNode sent = Site.lines(alertmanager.accepted().get(1)).get(0);
    assertThat(sent.at("/0/labels/severity").asText()).isEqualTo("critical");
    assertThat(test.with("nobody").run())
        .isEqualTo(
            new Command.Result(
                2, "", "chunkwatch: there is no destination 'nobody', only am, chat, hook, log\n"));
  }

  /** In one transaction, as a monitor does, and after a record that is no alert. */
  private static void publish(
      Producer<String, byte[]> producer, KafkaCluster kafka, String job, int files, Instant time) {
    producer.beginTransaction();
    for (int file = -1; file < files; file++) {
      Alert alert =
          Alert.newBuilder()
              .setId(job + "/" + file)
              .setIncident(job)
              .setJob(job)
              .setKind("missing-close")
              .setSeverity(Severity.CRITICAL)
              .setState(AlertState.FIRING)
              .setPath("/scratch/" + file + ".h5")
              .setSummary("The writer was killed.")
              .setAdvice("Salvage it.")
              .setEvidence("{}")
              .setFiredAt(time)
              .setUpdatedAt(time)
              .build();
      byte[] value = file < 0 ? new byte[] {1, 2} : kafka.alerts().encode(alert);
      var unused =
          producer.send(
              new ProducerRecord<>(
                  kafka.topics().alerts(), 0, time.toEpochMilli(), alert.getId(), value));
    }
    producer.commitTransaction();
  }
}
