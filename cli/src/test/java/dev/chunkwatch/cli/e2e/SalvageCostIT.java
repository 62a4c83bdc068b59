package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Counts the bytes that a stack of its own sends while salvage reads a file's history. */
class SalvageCostIT {
  private static final int UNRELATED_BYTES = 24 << 20;

  /** Writes a file, renames it, and then writes another under the first name. */
  private static final String JOB =
      """
      "$0" "$1" "$2" --pause 0 --blocks 40
      mv "$2/events.h5" "$2/kept.h5"
      "$0" "$1" "$2" --pause 0 --blocks 7
      true
      """;

  private Site site;
  private KafkaCluster kafka;
  private int salvages;
  @TempDir Path temp;

  private record Cost(JsonNode datasets, long bytesSent) {}

  @Test
  void unrelatedHistoryBeforeAndAfterAFileIsNotRead() throws Exception {
    try (Site own = new Site()) {
      site = own;
      site.up("topics.partitions=1");
      kafka =
          new KafkaCluster(
              ClientFile.read(site.data().resolve("client.properties")), Topics.DEFAULT);
      Path first = write("first");
      site.settle("first");
      Cost alone = salvage(first);

      appendUnrelated();
      Path file = write("second");
      appendUnrelated();
      site.settle("second");
      Cost amongOthers = salvage(file);

      forgetRange(file);
      Cost withoutRange = salvage(file);

      System.out.printf(
          "Bytes sent: %,d alone, %,d among others, %,d without a range%n",
          alone.bytesSent(), amongOthers.bytesSent(), withoutRange.bytesSent());
      assertThat(alone.datasets().findValues("recovered"))
          .as("more chunks than the later file under the old name has")
          .anyMatch(part -> part.get("chunks").asInt() > 7);
      assertThat(amongOthers.datasets()).isEqualTo(alone.datasets());
      assertThat(withoutRange.datasets()).isEqualTo(alone.datasets());
      assertThat(amongOthers.bytesSent()).isLessThan(alone.bytesSent() + UNRELATED_BYTES / 8);
      assertThat(withoutRange.bytesSent()).isGreaterThan(2L * UNRELATED_BYTES);
    }
  }

  private Path write(String job) {
    Path folder = site.folder(job);
    Path example = Site.example("swmr_killed.py");
    site.submit(job, "sh", "-c", JOB, Python.CURRENT.executable(), example, folder).run();
    return folder.resolve("kept.h5");
  }

  /** Records of another job, each with 24 KiB that no codec shrinks. */
  private void appendUnrelated() throws Exception {
    Random random = new Random(1);
    byte[] noise = new byte[24 << 10];
    List<Map.Entry<Key, Acknowledge>> records = new ArrayList<>();
    while (records.size() < UNRELATED_BYTES / noise.length) {
      random.nextBytes(noise);
      String note = Base64.getEncoder().encodeToString(noise);
      records.add(Map.entry(Key.job("unrelated"), new Acknowledge("no alert", "ada", note)));
    }
    TopicAppender.appendEvents(kafka, records);
  }

  /** Publishes the file's state as release 0.1.0 did, with no offsets. */
  private void forgetRange(Path file) throws Exception {
    Map<String, FileState> states = new HashMap<>();
    try (TopicReader reader = new TopicReader(kafka);
        var producer = kafka.producer(Map.of())) {
      reader.handle(
          kafka.files(),
          key -> key.endsWith(file.toString()),
          record -> states.put(record.key(), record.value()));
      reader.assign(reader.partitions(kafka.files()));
      reader.readToEnd();
      for (Map.Entry<String, FileState> state : states.entrySet()) {
        state.getValue().setHistoryStarts(List.of());
        state.getValue().setHistoryEnd(null);
        producer.send(kafka.files().record(state.getKey(), state.getValue())).get();
      }
    }
  }

  private Cost salvage(Path file) throws IOException {
    Command command =
        site.command("salvage", file, "-o", temp.resolve(++salvages + ".h5"), "--json");
    long before = bytesWrittenByStack();
    Command.Result result = command.run();
    long sent = bytesWrittenByStack() - before;

    assertThat(result.err()).isEmpty();
    JsonNode report = Site.lines(result.out()).get(0);
    assertThat(report.get("means").toString()).contains("history");
    return new Cost(report.get("datasets"), sent);
  }

  /** To sockets and files alike, so it is at least what the broker sent. */
  private long bytesWrittenByStack() throws IOException {
    return Files.readAllLines(Path.of("/proc/" + site.upProcess().pid() + "/io")).stream()
        .filter(line -> line.startsWith("wchar: "))
        .mapToLong(line -> Long.parseLong(line.substring("wchar: ".length())))
        .sum();
  }
}
