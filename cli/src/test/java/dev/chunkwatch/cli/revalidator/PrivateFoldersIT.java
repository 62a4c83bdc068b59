package dev.chunkwatch.cli.revalidator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.PassedOn;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.cli.cluster.TestKafka;
import dev.chunkwatch.cli.e2e.Installation;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A monitor, a site agent, a shared revalidator that runs as "bin", and the users "nobody" and
 * "daemon". Most tests send the requests that a monitor would.
 */
class PrivateFoldersIT {
  private static final String ARRAY =
      """
      {"zarr_format": 2, "shape": [4], "chunks": [4], "dtype": "|u1", "order": "C",
       "compressor": null, "filters": null, "fill_value": 0}
      """;
  private static final Topics TOPICS = new Topics("private-folders");
  private static final List<Object> ANSWERS = new ArrayList<>();
  private static final Deque<AutoCloseable> OPEN = new ArrayDeque<>();

  private static Installation installed;
  private static Path clientFile;
  private static Command.Running agent;
  private static TopicAppender<Request> requests;
  private static TopicReader events;

  @BeforeAll
  static void setUpTheSite(@TempDir Path data) throws Exception {
    installed = keep(new Installation());
    TestKafka.Started broker = TestKafka.EMBEDDED.start(data);
    keep(broker.broker());
    clientFile = installed.folderOf("bin", "credential").resolve("client");
    Files.writeString(clientFile, broker.clientFile());
    Properties client = new Properties();
    client.load(new StringReader(broker.clientFile()));
    KafkaCluster kafka = new KafkaCluster(Utils.propsToStringMap(client), TOPICS);
    Command monitor = Command.of(installed.launcher(), "monitor", "--set", "topics.partitions=3");
    awaitReady(keep(start(monitor.env("CHUNKWATCH_DATA", installed.root.resolve("data")))));
    requests = keep(new TopicAppender<>(kafka, kafka.requests(), Map.of()));
    events = keep(new TopicReader(kafka));
    events.handle(kafka.events(), key -> true, record -> ANSWERS.add(record.value().getBody()));
    events.assign(events.partitions(kafka.events()));
    Command.Running shared =
        keep(start(Installation.as("bin", installed.launcher(), "revalidator")));
    Files.createDirectory(installed.root.resolve("spools"));
    startAgent();
    awaitReady(shared);
  }

  @AfterAll
  static void tearDown() throws Exception {
    if (agent != null) {
      agent.close();
    }
    while (!OPEN.isEmpty()) {
      OPEN.pop().close();
    }
  }

  @Test
  void aPrivateFolderIsReadByAChildWithItsUsersIdsAndNothingOfTheAgents() throws Exception {
    Path folder = installed.folderOf("nobody", "private");
    Path store = store(folder.resolve("a.zarr"));
    var wrong = new ChunkWrite("0", 4L, 7, false, 0L, 0L, 0L, null);
    send(key(store), new DigestPage("writer", "job", List.of(wrong)), "nobody");
    send(key(store), request("private", 1), "nobody");
    send(key(store), new ChunkRequest("0"), "nobody");
    send(Key.job("job"), new CensusRequest(folder + "/*.zarr", ProcessStat.hostName()), "nobody");

    assertThat(verdict("private").getMismatched().getNames()).containsExactly("0");
    Path child = Path.of("/proc/" + childOf("nobody").pid());
    assertThat(Files.readString(child.resolve("status")))
        .contains("Uid:\t65534\t65534\t65534\t65534", "Gid:\t65534\t65534\t65534\t65534")
        .contains("Groups:\t65534 \n", "NoNewPrivs:\t1")
        .containsPattern("CapPrm:\t0+\n");
    // Root may lack the right to look into another user's process.
    String inside =
        Installation.as("nobody", "sh", "-c", "cat $0/environ $0/cmdline; ls -l $0/fd", child)
            .output();
    assertThat(inside)
        .contains("JAVA_HOME")
        .doesNotContain("KAFKA", clientFile.toString(), "spools");
    until(() -> ANSWERS.contains(new Census(folder + "/*.zarr", 1L, List.of())));
    until(() -> ANSWERS.contains(new ChunkVerdict("0", Outcome.INTACT, List.of(4L))));
  }

  @Test
  void aJobInAFolderOfMode700PassesItsGate() {
    installed.folderOf("nobody", "spools/65534");
    Path store = installed.folderOf("nobody", "job").resolve("a.zarr");
    String write = "mkdir $0; echo \"$1\" > $0/.zarray; printf abcd > $0/0";
    chunkwatch("run", "--job", "private", "--wait", "60s", "--", "sh", "-ec", write, store, ARRAY)
        .output();

    Command.Result status =
        chunkwatch("status", "--job", "private", "--wait", "--timeout", "80s").run();

    assertThat(status.status()).as(status.out() + status.err()).isZero();
  }

  @Test
  void whatEverybodyMayReadIsLeftToTheSharedRevalidator() throws Exception {
    Path store = store(installed.root.resolve("public.zarr"));

    send(key(store), request("public", 0), "daemon");
    assertThat(verdict("public").getOutcome()).isEqualTo(Outcome.INTACT);
    send(key(store), request("stranger", 0), "unknown-here");
    assertThat(verdict("stranger").getOutcome()).isEqualTo(Outcome.INTACT);

    assertThat(passedOn()).doesNotContain("public", "stranger");
  }

  @Test
  void aUserLearnsNothingOfWhatOnlyTheRevalidatorCouldRead() throws Exception {
    Path project = installed.folderOf("bin", "project");
    Command.of("chmod", "750", project).output();
    Path secret = store(project.resolve("secret.zarr"));
    Path own = installed.folderOf("nobody", "own");
    Command.of("chmod", "755", own).output();
    Path link = Files.createSymbolicLink(own.resolve("link.zarr"), secret);

    send(key(secret), request("there", 0), "nobody");
    send(key(project.resolve("absent.zarr")), request("absent", 0), "nobody");
    send(key(link), request("link", 0), "nobody");

    for (String id : List.of("there", "absent", "link")) {
      assertThat(verdict(id).getOutcome()).isEqualTo(Outcome.UNVERIFIED);
      assertThat(verdict(id).getExplanation()).contains("permission denied");
      assertThat(verdict(id).getMissing()).isFalse();
    }
    send(key(secret), request("owner", 0), "bin");
    assertThat(verdict("owner").getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void aRequestInHandSurvivesTheAgentsRestart() throws Exception {
    Path store = store(installed.folderOf("daemon", "restart").resolve("a.zarr"));
    send(key(store), request("first", 0), "daemon");
    verdict("first");
    Command.of("kill", "-STOP", childOf("daemon").pid()).output();
    send(key(store), request("in-hand", 0), "daemon");
    // The shared revalidator announces it, and then the agent.
    until(() -> Collections.frequency(passedOn(), "in-hand") >= 2);

    agent.close();
    startAgent();

    assertThat(verdict("in-hand").getOutcome()).isEqualTo(Outcome.INTACT);
  }

  private static Command chunkwatch(Object... arguments) {
    return Installation.as("nobody", installed.launcher())
        .with(arguments)
        .env("HOME", installed.folderOf("nobody", "home"))
        .env("CHUNKWATCH_SITE", installed.root.resolve("spools"));
  }

  private static <T extends AutoCloseable> T keep(T resource) {
    OPEN.push(resource);
    return resource;
  }

  private static void startAgent() {
    agent =
        start(
            Command.of(installed.launcher(), "agent", "--site", installed.root.resolve("spools")));
    awaitReady(agent);
  }

  private static Command.Running start(Command role) {
    return role.with("--set", "topics.prefix=" + TOPICS.prefix())
        .env("CHUNKWATCH_JAVA_OPTS", "-XX:TieredStopAtLevel=1")
        .env("CHUNKWATCH_KAFKA_CONFIG", clientFile)
        .start();
  }

  private static void awaitReady(Command.Running role) {
    await()
        .atMost(Duration.ofSeconds(90))
        .until(() -> !role.out().isEmpty() || !role.process().isAlive());
    assertThat(role.out()).as(role.err()).startsWith("ready");
  }

  private static ProcessHandle childOf(String user) {
    return agent
        .process()
        .children()
        .filter(child -> child.info().user().equals(Optional.of(user)))
        .findAny()
        .orElseThrow();
  }

  private static Path store(Path store) throws IOException {
    Files.writeString(Files.createDirectory(store).resolve(".zarray"), ARRAY);
    Files.writeString(store.resolve("0"), "abcd");
    Command.of("chmod", "-R", "a+rX", store).output();
    return store;
  }

  private static Key key(Path target) {
    return Key.target(null, target.toString());
  }

  private static RevalidationRequest request(String id, long pages) {
    return RevalidationRequest.newBuilder().setId(id).setPages(pages).build();
  }

  private static void send(Key key, Object body, String user) throws Exception {
    requests.send(key, new Request(body, user, ProcessStat.hostName(), null)).get();
  }

  private static Verdict verdict(String id) {
    Supplier<Optional<Verdict>> found =
        () -> verdicts(ANSWERS.stream()).filter(it -> it.getRequest().equals(id)).findAny();
    until(() -> found.get().isPresent());
    return found.get().orElseThrow();
  }

  private static List<String> passedOn() {
    return verdicts(
            ANSWERS.stream()
                .map(it -> it instanceof PassedOn notice ? notice.getOtherwise() : null))
        .map(Verdict::getRequest)
        .toList();
  }

  private static Stream<Verdict> verdicts(Stream<Object> bodies) {
    return bodies.filter(Verdict.class::isInstance).map(Verdict.class::cast);
  }

  private static void until(BooleanSupplier condition) {
    assertThat(events.readUntil(condition, MonotonicClock.after(Duration.ofSeconds(90))))
        .as("%s", ANSWERS)
        .isTrue();
  }
}
