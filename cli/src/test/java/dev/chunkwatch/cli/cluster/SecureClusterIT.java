package dev.chunkwatch.cli.cluster;

import static dev.chunkwatch.cli.cluster.SecureBroker.ADMIN;
import static dev.chunkwatch.cli.cluster.Server.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.cli.StartsEarly;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.SchemaRegistry;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.CondaEnvironment;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.SerializationException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Sets a site up as docs/cluster.md says, with TLS, SASL, the least ACLs and a schema registry. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@StartsEarly
class SecureClusterIT {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final List<Server> monitors = new ArrayList<>();
  private Deployment site;
  private SecureBroker broker;
  private Registry registry;
  private KafkaCluster kafka;
  private Admin admin;
  private Tail<Alert> alerts;

  @RegisterExtension
  final AfterTestExecutionCallback logs =
      test -> test.getExecutionException().ifPresent(e -> System.err.println(site.logs()));

  @BeforeAll
  void startKafkaAndItsRegistry() throws Exception {
    site = new Deployment("topics.partitions=2");
    broker = new SecureBroker(site);
    registry = site.own(new Registry(site, broker));
    for (String account : broker.accounts) {
      site.addAccount(account, clientFile(account));
    }
    kafka = site.kafka(ADMIN);
    admin = site.own(kafka.admin());
    broker.grant(admin);
    patiently("the registry").ignoreExceptions().until(() -> registry.subjects().equals("[]"));
  }

  @AfterAll
  void stopAll() throws Exception {
    site.close();
  }

  @Test
  @Order(1)
  void aMonitorThatMayNotCreateTopicsSaysWhoCan() {
    Command.Result refused = site.chunkwatch("monitor", "monitor").run();

    assertThat(refused.status()).isEqualTo(2);
    assertThat(refused.err()).hasLineCount(1).contains("chunkwatch.events,", "chunkwatch topics");
  }

  @Test
  @Order(2)
  void withTheTopicsMadeEveryRoleStarts() throws Exception {
    assertThat(site.chunkwatch(ADMIN, "topics").output())
        .contains("chunkwatch.events: created with partitions 2, replicas 1");

    monitors.add(site.start("monitor", "monitor"));
    monitors.add(site.start("monitor", "monitor"));
    Server revalidator = site.start("revalidator", "revalidator");
    Server notifier =
        site.start(
            "notifier",
            "notifier",
            "--set",
            "notify.log.type=jsonl",
            "--set",
            "notify.log.file=" + site.root.resolve("alerts.jsonl"));
    notifier.awaitReady();
    monitors.forEach(Server::awaitReady);
    revalidator.awaitReady();
    alerts = site.own(new Tail<>(kafka, kafka.alerts().name(), kafka.alerts()::decode));

    assertThat(doctor(ADMIN).values())
        .extracting(line -> line.get("result").asText())
        .containsOnly("ok")
        .hasSize(7);
  }

  @Test
  @Order(3)
  void anAgentGetsAKilledWriterItsAlertAndVerdict() throws Exception {
    patiently("the monitors' schema").until(() -> registry.subjects().contains("events-value"));
    kill("killed");

    Command.Result status =
        site.chunkwatch("operator", "status", "--job", "killed", "--wait", "--json").run();
    assertThat(status.status()).as(status.err()).isEqualTo(1);
    assertThat(JSON.readTree(status.out()).get("verdict").asText()).isEqualTo("incomplete");
    assertThat(registry.requests)
        .filteredOn("POST /subjects/chunkwatch.events-value/versions"::equals)
        .hasSizeBetween(1, 3);
    assertThat(kinds("killed")).containsExactly("missing-close");
    patiently("the notifier")
        .untilAsserted(
            () ->
                assertThat(site.root.resolve("alerts.jsonl")).content().contains("missing-close"));
    assertThat(registry.subjects()).contains("chunkwatch.events-value", "chunkwatch.alerts-value");

    assertThat(site.chunkwatch("revalidator", "alerts").run().err())
        .contains("Not authorized", "chunkwatch.alerts");
    Map<String, JsonNode> onNode = doctor("agent");
    assertThat(onNode.get("clock").get("result").asText()).isEqualTo("ok");
    assertThat(onNode.get("topics").get("result").asText()).isEqualTo("unchecked");
  }

  @Test
  @Order(4)
  void twoConsolesAndAUsersCommandsAgreeWhicheverMonitorHasTheState() throws Exception {
    List<Server> consoles =
        List.of(site.start("console", "console"), site.start("console", "console"));
    JsonNode replayed =
        JSON.readTree(site.chunkwatch("operator", "replay", "--job", "killed", "--json").output());
    String id = replayed.get("id").asText();
    site.chunkwatch("operator", "acknowledge", id, "--note", "seen-by-ops").output();

    for (Server console : consoles) {
      String link = console.awaitReady().replace("ready http=", "");
      patiently("the console")
          .untilAsserted(
              () ->
                  assertThat(Deployment.get(link.replace("/?", "/api/alerts?")))
                      .contains(id, "seen-by-ops"));
      console.kill();
    }
  }

  @Test
  @Order(5)
  void aRevalidatorOnANodeChecksWhatOnlyThatNodeSees() throws Exception {
    assumeTrue(onNode7("true").run().status() == 0, "namespaces need root");
    Path script = Project.file("chunkwatch");
    Path out = site.folder("local");
    Files.createFile(out.resolve("end"));
    site.addAccount("node7", clientFile("agent"));
    Command local = site.as("local-revalidator", onNode7(script, "revalidator", "--local-only"));
    try (Server revalidator = new Server("local", local)) {
      revalidator.awaitReady();
      site.as("node7", onNode7(script, "run", "--job", "local", "--wait", "60s", "--"))
          .with(
              Python.CURRENT.executable(),
              Project.file("cli/src/test/writers/steady.py"),
              out,
              "close")
          .output();

      JsonNode verdict =
          JSON.readTree(
              site.chunkwatch("operator", "status", "--job", "local", "--wait", "--json").output());
      assertThat(verdict.get("verdict").asText()).isEqualTo("intact");
    }
  }

  @Test
  @Order(5)
  void theAgentsAccountIsEnoughToAnswerCommands() {
    assumeTrue(onNode7("true").run().status() == 0, "a site's agent is root's");
    Path folder = site.folder("site");
    try (Server agent = new Server("site", site.chunkwatch("agent", "agent", "--site", folder))) {
      agent.awaitReady();
      Function<String, Command> asking =
          words ->
              Command.of(Project.file("chunkwatch"))
                  .with((Object[]) words.split(" ", -1))
                  .env("CHUNKWATCH_SITE", folder);

      assertThat(asking.apply("status --job killed").run().status()).isEqualTo(1);
      assertThat(asking.apply("replay --job killed").output()).contains("missing-close");
      assertThat(agent.log()).doesNotContain("authorized");
    }
  }

  @Test
  @Order(6)
  void confluentsClientReadsOurEvents() {
    assertThat(confluent("read", jobKey("killed")).output().lines())
        .contains("killed", "RunStart", "WriterEnd");
  }

  @Test
  @Order(7)
  void anOutageOfTheRegistryLosesNothingInEitherFraming() throws Exception {
    registry.outOfOrder = true;
    site.addAccount("late-node", clientFile("agent"));
    try (SteadyJob job = new SteadyJob(site, "in-outage", "late-node", true)) {
      job.end();
      patiently("an alert without the registry").until(() -> !kinds("in-outage").isEmpty());
    }

    // Its schema is a later one than ours, so no monitor can read this yet.
    registry.requests.clear();
    confluent("write", "from-python").output();
    patiently("a monitor to be stuck")
        .until(() -> monitors.stream().anyMatch(monitor -> monitor.log().contains("starts again")));
    assertThat(registry.requests).anyMatch(request -> request.startsWith("GET /schemas/ids/"));
    registry.outOfOrder = false;

    patiently("the alert").until(() -> kinds("from-python").equals(List.of("missing-close")));
    try (var framings = new Tail<>(kafka, kafka.events().name(), bytes -> bytes[0]);
        var dead = new Tail<>(kafka, kafka.topics().deadLetters(), bytes -> bytes)) {
      assertThat(framings.all().get(jobKey("killed"))).containsOnly((byte) 0);
      assertThat(framings.all().get(jobKey("in-outage"))).contains((byte) 0xc3);
      assertThat(dead.all()).isEmpty();
    }
    assertThat(site.logs()).doesNotContain("s3cret", "secret-of");
  }

  @Test
  @Order(8)
  void theRegistryIsAskedOnceAndOnlyItsOwnNoMakesAValueGarbage() throws Exception {
    Envelope value = new Envelope(new Settled("id"));
    byte[] framed = kafka.events().encode(value);
    String deadFirst =
        "schema.registry.url=https://127.0.0.1:%d,%s/"
            .formatted(Deployment.freePort(), registry.url());
    KafkaCluster reader = with(deadFirst);
    registry.requests.clear();

    assertThat(reader.events().decode(framed)).isEqualTo(value);
    assertThat(reader.events().decode(framed)).isEqualTo(value);
    assertThat(registry.requests).containsOnlyOnce("GET /schemas/ids/" + framed[4]);
    assertThatThrownBy(() -> reader.events().decode(new byte[] {0, 0, 1, 2, 3, 4}))
        .isInstanceOf(SerializationException.class);
    for (String wrong :
        List.of(
            "basic.auth.user.info=chunkwatch:guess",
            "schema.registry.url=" + registry.url() + "/elsewhere",
            "schema.registry.url=" + registry.url().replace("127.0.0.1", "localhost"))) {
      assertThatThrownBy(() -> with(wrong).events().decode(framed), wrong)
          .isInstanceOf(SchemaRegistry.Unavailable.class);
    }
  }

  @Test
  @Order(9)
  void aWrongPasswordAndATopicThatWouldLoseEventsAreNamed() throws Exception {
    site.addAccount("mistyped", broker.clientFile("agent", "guess"));
    assertThat(doctor("mistyped").get("broker").get("detail").asText())
        .contains("Invalid username or password");
    try (SteadyJob job = new SteadyJob(site, "rotated", "mistyped", true)) {
      job.end();
      patiently("the agent's refusal").until(() -> site.logs().contains("Authentication failed"));
      site.addAccount("mistyped", clientFile("agent"));
      patiently("the same agent's events").until(() -> !kinds("rotated").isEmpty());
    }

    var compacted =
        new NewTopic("other.events", 1, (short) 1).configs(Map.of("cleanup.policy", "compact"));
    admin.createTopics(List.of(compacted)).all().get();
    assertThat(site.chunkwatch(ADMIN, "monitor", "--set", "topics.prefix=other").run().err())
        .contains("cleanup.policy=compact; set it to delete", "set it to LogAppendTime");
  }

  @Test
  @Order(10)
  void aSubscriberReadsTheJsonTopicInAGroupAndNothingElse() {
    assertThat(subscribe("chunkwatch.alerts.json").output()).contains("\"missing-close\"");
    assertThat(subscribe("chunkwatch.events").run().err()).contains("authorization failed");
  }

  @Test
  @Order(11)
  void topicsAppliesOnlyARetentionThatIsGiven() throws Exception {
    assertThat(site.chunkwatch(ADMIN, "topics", "--set", "history.retention=90d").output().lines())
        .filteredOn(line -> line.contains("retention"))
        .contains("chunkwatch.events: retention changed from 30 days to 90 days")
        .hasSize(4);
    assertThat(site.chunkwatch(ADMIN, "topics").output()).doesNotContain("retention");
    assertThat(site.chunkwatch("monitor", "topics", "--set", "history.retention=1d").run().err())
        .contains("may not set the retention of chunkwatch.events");

    var alertsTopic = new ConfigResource(ConfigResource.Type.TOPIC, "chunkwatch.alerts");
    Config config = admin.describeConfigs(List.of(alertsTopic)).all().get().get(alertsTopic);
    assertThat(config.get("retention.ms").value()).isEqualTo("7776000000");
    assertThat(site.chunkwatch(ADMIN, "topics", "--commands").output()).doesNotContain("--alter");
    assertThat(
            site.chunkwatch(ADMIN, "topics", "--commands", "--set", "history.retention=90d")
                .output())
        .contains("--entity-name chunkwatch.alerts --add-config retention.ms=7776000000");
  }

  private Command subscribe(String topic) {
    return Command.of(Project.program("kcat"), "-b", "127.0.0.1:" + broker.port)
        .with("-X", "security.protocol=SASL_SSL", "-X", "ssl.ca.location=" + broker.certificate)
        .with("-X", "sasl.mechanism=PLAIN", "-X", "sasl.username=subscriber")
        .with("-X", "sasl.password=" + SecureBroker.password("subscriber"))
        .with("-X", "auto.offset.reset=earliest", "-e", "-G", "chunkwatch.subscriber.test", topic);
  }

  private String clientFile(String account) {
    return broker.clientFile(account, SecureBroker.password(account)) + registry.clientLines();
  }

  private KafkaCluster with(String line) throws Exception {
    site.addAccount("changed", clientFile(ADMIN) + line);
    return site.kafka("changed");
  }

  private void kill(String name) throws Exception {
    try (SteadyJob job = new SteadyJob(site, name, "agent", true)) {
      job.end();
      assertThat(job.exitStatus()).isEqualTo(137);
    }
  }

  private List<String> kinds(String job) {
    alerts.all();
    return alerts.latest().stream()
        .filter(a -> job.equals(a.getJob()))
        .map(Alert::getKind)
        .toList();
  }

  private Map<String, JsonNode> doctor(String account) throws Exception {
    Command.Result result = site.chunkwatch(account, "doctor", "--json").run();
    Map<String, JsonNode> checks = new LinkedHashMap<>();
    for (String line : result.out().lines().toList()) {
      checks.put(JSON.readTree(line).get("check").asText(), JSON.readTree(line));
    }
    assertThat(result.status())
        .as("%s", result)
        .isEqualTo(result.out().contains("\"failed\"") ? 1 : 0);
    return checks;
  }

  private Command confluent(String action, String subject) {
    Path python = new CondaEnvironment("testing/environments/confluent.yml").program("python");
    return Command.of(python, Project.file("cli/src/test/writers/confluent.py"), action, subject)
        .with(
            registry.direct, broker.port, broker.certificate, ADMIN, SecureBroker.password(ADMIN));
  }

  private static Command onNode7(Object... command) {
    String script = "echo node7 > /proc/sys/kernel/hostname; exec \"$@\"";
    return Command.of("unshare", "--uts", "sh", "-c", script, "-").with(command);
  }

  private static String jobKey(String name) {
    return new JobId(name, System.getProperty("user.name"), JobId.NO_CLUSTER).key().toString();
  }
}
