package dev.chunkwatch.cli.e2e;

import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Opens what each release stored, from the archives that {@code src/test/releases/make.sh} packs.
 * The stored data names its paths and its host, so each command sees the unpacked archive as /srv
 * on node1.
 */
class ReleasedDataIT {
  private static final String ENTER =
      "hostname node1 && mount --bind \"$0\" /srv && cd /srv && exec \"$@\"";

  @TempDir Path root;

  static List<Path> archives() throws IOException {
    try (Stream<Path> files = Files.list(Project.file("cli/src/test/releases"))) {
      return files.filter(file -> file.toString().endsWith(".tar.xz")).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("archives")
  void allThatAReleaseStoredOpens(Path archive) throws IOException {
    assumeTrue(inNamespace("true").run().status() == 0, "needs user and mount namespaces");
    Command.of("tar", "--extract", "--no-same-owner", "--file", archive).in(root).output();

    theManifestProvesItsFiles();
    assertAlertsAsPrinted(chunkwatch("replay", "--from", "killed.avro", "--json"));
    try (Command.Running up =
        chunkwatch("up", "--kafka-port", 0, "--http-port", 0)
            .with("--set", "history.retention=36500d", "--set", "digests.retention=36500d")
            .start()) {
      await().atMost(Site.TIMEOUT).until(() -> !up.out().isEmpty() || !up.process().isAlive());
      assertThat(up.out()).as(up.err()).startsWith("ready");

      assertAlertsAsPrinted(chunkwatch("alerts", "--job", "killed", "--json"));
      assertAlertsAsPrinted(chunkwatch("replay", "--job", "killed", "--json"));
      assertVerdictsAsPrinted("healthy", 0);
      assertVerdictsAsPrinted("killed", 1);
      theHistoryRecoversAFileWithNoMetadata("killed");
      theDigestsShowAChangedByte();

      chunkwatch("ingest", "record").output();
      assertOneFileClosedAndOneLeftOpen("recorded");
      // Any run starts the spool's agent, which ships the journals that it finds.
      chunkwatch("run", "--job", "later", "--", "true").output();
      assertOneFileClosedAndOneLeftOpen("interrupted");
    } finally {
      chunkwatch("down").run();
    }
  }

  private void theManifestProvesItsFiles() {
    String verdicts =
        chunkwatch("verify", "--json", "--manifest", "healthy.manifest", "out/healthy").output();

    assertThat(Site.lines(verdicts))
        .hasSize(2)
        .allMatch(verdict -> verdict.get("bytes_vouched").asLong() == 16384);
  }

  /** A later release may add fields and reword advice. */
  private void assertAlertsAsPrinted(Command command) throws IOException {
    List<JsonNode> alerts = Site.lines(command.output());
    JsonNode printed = printed("alerts").get(0);

    assertThat(alerts).hasSize(1);
    for (String field :
        List.of("id", "kind", "severity", "state", "path", "verdict", "fired_at", "acknowledged")) {
      assertThat(alerts.get(0).get(field)).as(field).isEqualTo(printed.get(field));
    }
  }

  private void assertVerdictsAsPrinted(String job, int exitStatus) throws IOException {
    Command.Result status = status(job);

    assertThat(figures(Site.lines(status.out()))).isEqualTo(figures(printed(job)));
    assertThat(status.status()).as(status.err()).isEqualTo(exitStatus);
  }

  private static List<ObjectNode> figures(List<JsonNode> verdicts) {
    return verdicts.stream()
        .map(verdict -> ((ObjectNode) verdict).retain("path", "verdict", "chunks", "bytes_vouched"))
        .toList();
  }

  private void theHistoryRecoversAFileWithNoMetadata(String job) {
    chunkwatch("salvage", "out/" + job + "/open.h5", "-o", job + ".h5").run();

    String compare =
        "import h5py, numpy, sys;"
            + " print((h5py.File(sys.argv[1])['values'][:].ravel() == numpy.arange(4096) % 251).all())";
    assertThat(Python.CURRENT.command("-c", compare, root.resolve(job + ".h5")).output())
        .isEqualTo("True\n");
  }

  /** The chunk is not compressed, so only its write-time digest can show the change. */
  private void theDigestsShowAChangedByte() throws IOException {
    Path chunk = root.resolve("out/healthy/store.zarr/2.0");
    FileTime written = Files.getLastModifiedTime(chunk);
    try (FileChannel file = FileChannel.open(chunk, WRITE)) {
      file.write(ByteBuffer.wrap(new byte[] {99}), 3);
    }
    Files.setLastModifiedTime(chunk, written);

    Command.Result check = chunkwatch("revalidate", "--json", "out/healthy/store.zarr").run();

    assertThat(Site.lines(check.out()).get(0).get("findings"))
        .extracting(finding -> finding.get("kind").asText())
        .containsExactly("content-mismatch");
  }

  private void assertOneFileClosedAndOneLeftOpen(String job) {
    assertThat(Site.lines(status(job).out()))
        .extracting(it -> it.get("verdict").asText(), it -> it.get("bytes_vouched").asInt())
        .containsExactly(tuple("intact", 16384), tuple("incomplete", 0));
    assertThat(Site.lines(chunkwatch("alerts", "--job", job, "--json").output()))
        .extracting(alert -> alert.get("kind").asText(), alert -> alert.get("path").asText())
        .containsExactly(tuple("missing-close", "/srv/out/" + job + "/open.h5"));
    theHistoryRecoversAFileWithNoMetadata(job);
  }

  private Command.Result status(String job) {
    return chunkwatch("status", "--job", job, "--wait", "--json", "--timeout", "80s").run();
  }

  /** What the release itself printed. */
  private List<JsonNode> printed(String name) throws IOException {
    return Site.lines(Files.readString(root.resolve("printed/" + name + ".jsonl")));
  }

  private Command chunkwatch(Object... arguments) {
    return inNamespace(Project.file("chunkwatch"))
        .with(arguments)
        .env("CHUNKWATCH_DATA", "/srv/data")
        .env("CHUNKWATCH_SPOOL", "/srv/spool");
  }

  private Command inNamespace(Object program) {
    return Command.of("unshare", "--map-root-user", "--mount", "--uts")
        .with("sh", "-c", ENTER, root, program);
  }
}
