package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.LogSpan;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.setup.TopicSetup;
import dev.chunkwatch.queries.history.JobRecords;
import dev.chunkwatch.queries.records.KafkaSource;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.publish.LogSpanPublisher;
import dev.chunkwatch.streams.replay.Replayer;
import dev.chunkwatch.streams.replay.source.KafkaLog;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.Story;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class ReplayIT {
  private static final Path WRITER = Site.example("swmr_killed.py");

  private final Site site = Site.shared();

  @Test
  void aKilledWriterIsReplayedFromTheLogAndFromAnExport() throws IOException {
    String job = "replay-\033[31m";
    Path out = site.folder("replay");
    Path python = Python.CURRENT.executable();
    try (var writer =
        site.submit(job, python, WRITER, out, "--mode", "unflushed", "--pause", 0.5).start()) {
      site.awaitAlert(job, "unflushed-swmr");
      writer.process().destroy();
      writer.await();
    }
    List<JsonNode> live = site.settle(job).alerts();
    assertThat(live).hasSize(2);
    Path export = out.resolve("history.avro");

    String json = site.command("replay", "--job", job, "--json").output();
    String story = site.command("replay", "--path", out, "--export", export).output();

    assertThat(Site.lines(json)).isEqualTo(live);
    assertThat(story)
        .containsSubsequence(
            "created events.h5",
            "put events.h5 in SWMR mode",
            "unflushed-swmr on events.h5 fired, as warning",
            "was killed by SIGTERM",
            "was never flushed",
            "Revalidation found events.h5 incomplete",
            "CRITICAL missing-close")
        .doesNotContain("\033");

    Path noStack = out.resolve("no-stack");
    assertThat(offline(noStack, export, "--json").output()).isEqualTo(json);
    assertThat(offline(noStack, export, "--set", "unflushed-swmr.after=1s").output())
        .contains("With unflushed-swmr.after=1s in place of 3s")
        .containsPattern("unflushed-swmr on \\S+ would have fired .*, \\d+ s sooner");
    Path page = out.resolve("report.html");
    offline(noStack, export, "--html", page).output();
    offline(noStack, export, "--html", page).output();
    Files.writeString(page, "<!doctype html><title>Results</title>");
    assertThat(offline(noStack, export, "--html", page).run().err()).contains("no earlier report");
    assertThat(noStack).doesNotExist();
    Command.Result again = site.command("replay", "--job", job, "--export", export).run();
    assertThat(again.status()).isEqualTo(2);
    assertThat(again.err()).contains("exists already").hasLineCount(1);
  }

  @Test
  void aJobWhoseCommandNeverStartedPassesNoGate() {
    assertThat(site.submit("replay-typo", "/no/such/program").run().status()).isEqualTo(127);

    Command.Result status = site.command("status", "--job", "replay-typo", "--wait").run();

    assertThat(status.status()).isEqualTo(1);
    assertThat(status.out()).contains("could not be started (status 127)");
  }

  /** Under a prefix of its own, since other tests need the shared log's records. */
  @Test
  void whatRetentionHasRemovedIsToldOfAndIsNoCaptureGap() throws Exception {
    KafkaCluster kafka =
        new KafkaCluster(
            ClientFile.read(site.data().resolve("client.properties")), new Topics("replay"));
    Key file = Key.target(null, "/scratch/old.h5");
    Writer writer =
        new Writer(
            "w", "n", "node1", "b", 7, "ada", "", "old", "r", null, null, 1, null, null, 0L, "",
            null, 0L, false);
    writer.setUser(System.getProperty("user.name"));
    writer.setCluster(JobId.NO_CLUSTER);
    String job = JobId.text(writer);
    TopicSetup.create(kafka, new Settings(Map.of("topics.partitions", "1")));
    try (Admin admin = kafka.admin();
        var producer = kafka.producer(Map.of())) {
      for (long position = 0; position < 3; position++) {
        Event event = new Event(position, position, new RangeWrite(0L, 1024L, 7, false));
        Batch batch = new Batch(writer, position - 1, List.of(event), position, null);
        producer.send(kafka.events().record(file, new Envelope(batch))).get();
      }
      LogSpan span = new LogSpan(file.toString(), 0L, 0L, Instant.EPOCH, Instant.now());
      producer
          .send(kafka.jobs().record(LogSpanPublisher.recordKey(job, file), new JobRecord(span)))
          .get();
      ReplaySelection old = ReplaySelection.job(job);
      assertThat(replay(kafka, old).notes()).isEmpty();

      TopicPartition log = new TopicPartition(kafka.events().name(), 0);
      admin.deleteRecords(Map.of(log, RecordsToDelete.beforeOffset(1))).all().get();

      assertThat(
              site.asClient(site.command("replay", "--job", "old", "--set", "topics.prefix=replay"))
                  .output())
          .containsPattern("Retention has removed the history before \\d{4}-")
          .contains("0 alerts", "/scratch/old.h5", "2.0 KiB stored");
    }
  }

  @Test
  void aJobThatNoMonitorHasReachedIsNotJustUnknown() throws Exception {
    KafkaCluster kafka =
        new KafkaCluster(
            ClientFile.read(site.data().resolve("client.properties")), new Topics("unread"));
    // The producer's own stamps count in these topics, and so a record can be born old.
    try (Admin admin = kafka.admin();
        var producer = kafka.producer(Map.of())) {
      var topics =
          Stream.of(kafka.events(), kafka.jobs()).map(t -> new NewTopic(t.name(), 1, (short) 1));
      admin.createTopics(topics.toList()).all().get();
      long old = Instant.now().minusSeconds(60).toEpochMilli();
      for (int i = 0; i < 10; i++) {
        producer
            .send(new ProducerRecord<>(kafka.events().name(), 0, old, "job:new", new byte[1]))
            .get();
      }
    }

    assertThatThrownBy(() -> replay(kafka, ReplaySelection.job("new")))
        .hasMessageContaining("The monitors are down or behind");
  }

  private Command offline(Path data, Path export, Object... flags) {
    return site.command("replay", "--from", export).with(flags).env("CHUNKWATCH_DATA", data);
  }

  private static Story replay(KafkaCluster kafka, ReplaySelection selection) {
    try (var log = new KafkaLog(kafka, new JobRecords(new KafkaSource(kafka))::named)) {
      return Replayer.of(log, selection);
    }
  }
}
