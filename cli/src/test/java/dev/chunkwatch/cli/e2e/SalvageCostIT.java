package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Settled;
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

/**
 * Counts the bytes that a stack of its own sends while salvage reads a file's history, and then
 * fills that stack's folder several times over.
 */
class SalvageCostIT {
  private static final int UNRELATED_BYTES = 12 << 20;
  private static final long CAP = 96 << 20;

  /** Writes a file, renames it, and then writes another under the first name. */
  private static final String JOB =
      """
      "$0" "$1" "$2" --pause 0 --blocks 40
      mv "$2/events.h5" "$2/kept.h5"
      "$0" "$1" "$2" --pause 0 --blocks 7
      true
      """;

  private static final String SAME_ROWS =
      "import h5py, sys; a, b = (h5py.File(f)['events'][:] for f in sys.argv[1:]);"
          + " print(a.any() and a.tobytes() == b.tobytes())";

  private Site site;
  private KafkaCluster kafka;
  private int salvages;
  @TempDir Path temp;

  private record Cost(JsonNode datasets, long bytesSent) {}

  @Test
  void unrelatedHistoryIsNotReadAndGivesWayToTheCap() throws Exception {
    try (Site own = new Site()) {
      site = own;
      site.up("topics.partitions=1", "stack.max-size=" + CAP);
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
      assertThat(amongOthers.bytesSent()).isLessThan(alone.bytesSent() + UNRELATED_BYTES / 4);
      assertThat(withoutRange.bytesSent()).isGreaterThan(2L * UNRELATED_BYTES);

      Path healthy = site.folder("healthy");
      site.submit(
              "healthy",
              Python.CURRENT.executable(),
              Site.example("swmr_killed.py"),
              healthy,
              "--healthy",
              "--blocks",
              2)
          .output();
      assertThat(site.settle("healthy").status()).isZero();
      fillThreeTimes();

      assertThat(salvage(first).datasets()).isEqualTo(alone.datasets());
      assertThat(
              Python.CURRENT
                  .command("-c", SAME_ROWS, temp.resolve("1.h5"), temp.resolve(salvages + ".h5"))
                  .output())
          .isEqualTo("True\n");
      assertThat(salvage(file).datasets()).isEqualTo(alone.datasets());
      assertThat(site.command("replay", "--job", "first").output())
          .contains("missing-close")
          .doesNotContain("partial");
      assertThat(site.command("replay", "--job", "healthy").output())
          .containsPattern("History from before \\d{4}-.* raise stack.max-size");
    }
  }

  /** Each time it lets the stack catch up, as agents do not send at a producer's full speed. */
  private void fillThreeTimes() throws Exception {
    for (long sent = 0; sent < 3 * CAP; sent += UNRELATED_BYTES * 4L / 3) {
      appendUnrelated();
      assertThat(diskUsage()).isLessThan(CAP);
      await().atMost(Site.TIMEOUT).until(() -> diskUsage() < CAP * 13 / 16);
    }
  }

  private long diskUsage() {
    return Long.parseLong(Command.of("du", "-sB1", site.data()).run().out().split("\t", -1)[0]);
  }

  private Path write(String job) {
    Path folder = site.folder(job);
    Path example = Site.example("swmr_killed.py");
    site.submit(job, "sh", "-c", JOB, Python.CURRENT.executable(), example, folder).run();
    return folder.resolve("kept.h5");
  }

  /** Records that no rule takes, each with 24 KiB that no codec shrinks. */
  private void appendUnrelated() throws Exception {
    Random random = new Random(1);
    byte[] noise = new byte[24 << 10];
    List<Map.Entry<Key, Settled>> records = new ArrayList<>();
    while (records.size() < UNRELATED_BYTES / noise.length) {
      random.nextBytes(noise);
      String id = Base64.getEncoder().encodeToString(noise);
      records.add(Map.entry(Key.node("unrelated"), new Settled(id)));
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
