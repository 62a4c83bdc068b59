package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A data folder and a spool of a test's own, used through {@code ./chunkwatch} as a user would. */
final class Site implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofSeconds(90);

  private static final ObjectMapper JSON = new ObjectMapper();

  private static Site shared;

  final Path root;
  private final Map<String, Object> variables = new HashMap<>();
  private Command.Running up;

  Site() throws IOException {
    root = Files.createTempDirectory("chunkwatch-site").toRealPath();
    variables.put("CHUNKWATCH_DATA", data());
    variables.put("CHUNKWATCH_SPOOL", spool());
    // No test runs long enough to repay the optimising compiler.
    variables.put("CHUNKWATCH_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
  }

  /**
   * One stack for all tests that need nothing special, with short time-outs and three partitions.
   */
  static synchronized Site shared() {
    if (shared == null) {
      try {
        shared = new Site();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
      shared.up(
          "topics.partitions=3",
          "console.key-file=" + shared.consoleKey(),
          "agent-lost.after=8s",
          "close-hang.after=2s",
          "unflushed-swmr.after=3s");
    }
    return shared;
  }

  Path data() {
    return root.resolve("data");
  }

  /** The shared site makes it. */
  Path consoleKey() {
    return root.resolve("console.key");
  }

  Path spool() {
    return root.resolve("spool");
  }

  /** A new, empty folder for a job's output. */
  Path folder(String name) {
    try {
      return Files.createDirectories(root.resolve("out").resolve(name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Command command(Object... arguments) {
    return Command.of(Project.file("chunkwatch")).with(arguments).env(variables);
  }

  Command run(String job, Object... command) {
    return command("run", "--job", job, "--").with(command);
  }

  /** Like {@link #run} with flags, but as on a cluster, which saves the summary's JVM. */
  Command submit(String job, List<?> flags, Object... command) {
    return asClient(
        command("run", "--job", job, "--wait", "60s")
            .with(flags.toArray())
            .with("--")
            .with(command));
  }

  /** Has a command use this site's stack as its cluster. */
  Command asClient(Command command) {
    return command
        .env(variables)
        .env("CHUNKWATCH_KAFKA_CONFIG", data().resolve("client.properties"));
  }

  Command submit(String job, Object... command) {
    return submit(job, List.of(), command);
  }

  /** Submits the {@code mpirun} of "openmpi" or "mpich", to which the caller adds the program. */
  Command submitRanks(String job, String mpi, int ranks) {
    return submit(job, Project.program("mpirun." + mpi), "-n", ranks)
        .env("OMPI_ALLOW_RUN_AS_ROOT", 1)
        .env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", 1)
        .env("OMPI_MCA_rmaps_base_oversubscribe", 1)
        .env("OMPI_MCA_btl", "self,vader")
        .env("OMPI_MCA_oob_tcp_if_include", "lo")
        .env("HYDRA_IFACE", "lo")
        .env("UCX_TLS", "self,sm");
  }

  /** Starts {@code up} with these settings, and returns its first line. */
  String up(String... settings) {
    Command command = command("up", "--kafka-port", 0, "--http-port", 0);
    Arrays.stream(settings).forEach(setting -> command.with("--set", setting));
    up = command.start();
    await().atMost(TIMEOUT).until(() -> up.out().contains("\n") || !up.process().isAlive());
    assertThat(up.out()).as(up.err()).startsWith("ready");
    return up.out().strip();
  }

  /** What {@code up} printed once it was ready. */
  String readyLine() {
    return up.out().strip();
  }

  Process upProcess() {
    return up.process();
  }

  /** Waits for a job, and returns what is known of it. */
  Settled settle(String job) {
    Command.Result status =
        command("status", "--job", job, "--wait", "--json", "--timeout", "80s").run();
    assertThat(status.err()).doesNotContain("chunkwatch: ");
    return new Settled(status.status(), lines(status.out()), alerts(job));
  }

  /** Each alert's latest state, from the JSON topic. */
  List<JsonNode> alerts(String job) {
    Map<String, JsonNode> latest = new LinkedHashMap<>();
    for (JsonNode alert : lines(kcat("-C", "-t", "chunkwatch.alerts.json", "-e", "-q").output())) {
      latest.put(alert.get("id").asText(), alert);
    }
    return latest.values().stream().filter(alert -> alert.get("job").asText().equals(job)).toList();
  }

  /** Waits until an alert of the job fires. */
  JsonNode awaitAlert(String job, String kind) {
    return awaitAlert(job, kind, "firing");
  }

  JsonNode awaitAlert(String job, String kind, String state) {
    return await()
        .atMost(TIMEOUT)
        .pollInterval(Duration.ofMillis(200))
        .until(
            () ->
                alerts(job).stream()
                    .filter(
                        alert ->
                            alert.get("kind").asText().equals(kind)
                                && alert.get("state").asText().equals(state))
                    .findFirst(),
            Optional::isPresent)
        .orElseThrow();
  }

  Command kcat(Object... arguments) {
    return Command.of(
            Project.program("kcat"),
            "-F",
            data().resolve("client.properties"),
            "-X",
            "fetch.wait.max.ms=10")
        .with(arguments);
  }

  /** A spool's agent, once it has started. */
  static ProcessHandle agentOf(Path spool) {
    return await()
        .atMost(TIMEOUT)
        .until(() -> Agent.of(new Spool(spool)), Optional::isPresent)
        .orElseThrow();
  }

  static Path example(String name) {
    return Project.file("examples/" + name);
  }

  /** A writer that only tests use. */
  static Path writer(String name) {
    return Project.file("cli/src/test/writers/" + name);
  }

  static List<JsonNode> lines(String text) {
    List<JsonNode> lines = new ArrayList<>();
    for (String line : text.lines().toList()) {
      try {
        lines.add(JSON.readTree(line));
      } catch (IOException e) {
        throw new AssertionError("not JSON: " + line, e);
      }
    }
    return lines;
  }

  /** Deleting a spool or a data folder also ends what still serves it. */
  @Override
  public void close() {
    command("down").output();
    if (up != null) {
      up.close();
    }
    Command.of("rm", "-rf", root).output();
  }

  /** What {@code status --wait} and the alerts say of a job. */
  record Settled(int status, List<JsonNode> verdicts, List<JsonNode> alerts) {
    /** The kinds above info. */
    List<String> kinds() {
      return alerts.stream()
          .filter(a -> !a.get("severity").asText().equals("info"))
          .map(a -> a.get("kind").asText())
          .toList();
    }

    JsonNode alert(String kind) {
      List<JsonNode> found =
          alerts.stream().filter(alert -> alert.get("kind").asText().equals(kind)).toList();
      assertThat(found).as("%s among %s", kind, alerts).hasSize(1);
      return found.get(0);
    }

    JsonNode evidence(String kind) {
      return alert(kind).get("evidence");
    }

    /** Verdicts' words by file name. */
    Map<String, String> words() {
      Map<String, String> words = new TreeMap<>();
      verdicts.forEach(
          v ->
              words.put(
                  Path.of(v.get("path").asText()).getFileName().toString(),
                  v.get("verdict").asText()));
      return words;
    }

    /** Nothing above info was raised, and exactly these targets are left, all intact. */
    void assertHealthy(String... names) {
      assertThat(kinds()).as("%s", alerts).isEmpty();
      assertThat(words()).as("%s", verdicts).containsOnlyKeys(names);
      assertThat(words().values()).as("%s", verdicts).allMatch("intact"::equals);
      assertThat(status).isZero();
    }
  }
}
