package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.cli.stack.EmbeddedBroker;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Command.Result;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Commands work under limits where they can, and a failure of ours is never a verdict. */
class OwnFailuresIT {
  private static final String WRITE =
      """
      import numpy, zarr
      for name in 'good', 'bad':
          zarr.create_array(name + '.zarr', data=numpy.arange(4000), chunks=(1000,))
      open('bad.zarr/c/1', 'w').write('no chunk')
      """;

  @TempDir static Path folder;

  @BeforeAll
  static void writeStores() {
    Python.CURRENT.command("-c", WRITE).in(folder).output();
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "ulimit -v 2000000", "ulimit -n 64"})
  void verdictsAreTheSameUnderLimits(String limit) {
    assertThat(after(limit, "verify", "--json", "good.zarr").output()).contains("\"intact\"");
    Result bad = after(limit, "verify", "--json", "bad.zarr").run();

    assertThat(bad).extracting("status", "err").containsExactly(1, "");
    assertThat(bad.out()).contains("\"damaged\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ulimit -v 2000000", "ulimit -n 64"})
  void theAgentAndTheGateWorkUnderLimits(String limit) {
    Site site = Site.shared();
    String job = limit.replaceAll("\\W", "");
    Path spool = site.root.resolve(job);
    Command run =
        after(limit, "run", "--job", job, "--wait", "60s", "cp", "-r", "good.zarr", job + ".zarr");
    Command status = after(limit, "status", "--job", job, "--wait", "--json");

    Result ran = site.asClient(run).env("CHUNKWATCH_SPOOL", spool).run();
    site.command("down").env("CHUNKWATCH_SPOOL", spool).output();

    assertThat(ran).isEqualTo(new Result(0, "", ""));
    assertThat(site.asClient(status).output()).contains("\"intact\"");
  }

  @ParameterizedTest
  @CsvSource({
    "ulimit -v 200000, verify --json good.zarr, ulimit -v 200000",
    "ulimit -n 12, verify --json good.zarr, ulimit -n",
    "export CHUNKWATCH_JAVA_OPTS=-Xbogus, verify --json good.zarr, Unrecognized option: -Xbogus",
    "export CHUNKWATCH_JAVA_OPTS=-Xmx1k, up, Too small",
    "export CHUNKWATCH_JAVA_OPTS=-XX:MaxMetaspaceSize=512k, verify good.zarr, memory",
    "export CHUNKWATCH_JAVA_OPTS=-XX:MaxMetaspaceSize=1m, alerts --json, memory",
    "export CHUNKWATCH_JAVA_OPTS=-Djava.io.tmpdir=/dev/null, salvage good.zarr, folder /dev/null",
  })
  void aFailureOfOursIsOneLine(String condition, String words, String reason) {
    assertFailure(after(condition, (Object[]) words.split(" ", -1)).run(), reason);
  }

  @Test
  void aCrashIsNoVerdict() {
    Site site = Site.shared();
    try (var command =
        site.asClient(after("true", "alerts", "--follow", "--incident=no")).start()) {
      long pid = command.process().pid();
      awaitConnection(pid);

      Command.of("sh", "-c", "kill -ILL $0", pid).output();

      assertFailure(command.await(), "Java crashed");
    }
  }

  @Test
  void aBrokerThatDoesNotAnswerIsNoVerdict() throws IOException {
    String client = EmbeddedBroker.clientProperties(EmbeddedBroker.freePort(0), "secret");
    Path file = Files.writeString(folder.resolve("client"), client + "default.api.timeout.ms=1000");
    Command status = after("true", "status", "--job", "any", "--wait", "--json");

    assertFailure(status.env("CHUNKWATCH_KAFKA_CONFIG", file).run(), "no answer in time");
  }

  @Test
  void aFullFolderIsNamed() {
    try (SmallDisk disk = new SmallDisk(folder.resolve("small"), "64k")) {
      Command salvage =
          after("true", "salvage", "good.zarr")
              .env("CHUNKWATCH_JAVA_OPTS", "-Djava.io.tmpdir=" + disk.path());
      Command alerts = after("true", "alerts").env("CHUNKWATCH_DATA", disk.path());

      assertFailure(salvage.run(), "the temporary folder " + disk.path() + " is full");
      assertFailure(alerts.run(), "the data folder " + disk.path() + " is full");
    }
  }

  @Test
  void aStackWithTooFewDescriptorsDoesNotStart() {
    assertFailure(after("ulimit -n 64", "up").run(), "ulimit -n");
  }

  static void awaitConnection(long pid) {
    Command descriptors = Command.of("ls", "-l", "/proc/" + pid + "/fd");
    await().atMost(Site.TIMEOUT).until(() -> descriptors.run().out().contains("socket:"));
  }

  private static void assertFailure(Result result, String reason) {
    assertThat(result.err()).startsWith("chunkwatch: ").contains(reason).hasLineCount(1);
    assertThat(result).extracting("status", "out").containsExactly(2, "");
  }

  /** One of our commands, in a shell that has run a line first. */
  private static Command after(String line, Object... arguments) {
    return Command.of("bash", "-c", line + "; exec \"$0\" \"$@\"", Project.file("chunkwatch"))
        .with(arguments)
        .in(folder)
        .env("CHUNKWATCH_DATA", folder.resolve("data"))
        .env("CHUNKWATCH_SPOOL", folder.resolve("spool"));
  }
}
