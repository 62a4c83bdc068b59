package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.cli.stack.EmbeddedBroker;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Command.Result;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class StackIT {
  private static final Path WRITER = Site.example("swmr_killed.py");

  @Test
  void theStackStartsOnDemandHandsOverToUpAndKeepsItsHistory() throws Exception {
    try (Site site = new Site()) {
      Result first =
          site.run("first", Python.CURRENT.executable(), WRITER, site.folder("first")).run();
      assertThat(first.status()).isEqualTo(137);
      assertThat(first.err())
          .contains("missing-close", "unflushed-swmr", "20.6 MiB", "Verdict:", "What to do:");
      Path clientFile = site.data().resolve("client.properties");
      String client = Files.readString(clientFile);
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(clientFile)))
          .isEqualTo("rw-------");
      List<JsonNode> alerts = Site.lines(site.command("alerts", "--json").output());
      assertThat(alerts).hasSize(2);

      site.up();
      assertThat(Files.readString(clientFile)).isEqualTo(client);
      assertThat(site.command("up").run().err()).contains("already runs").hasLineCount(1);

      // The next command finds the stack dead, and starts another on what it left.
      site.upProcess().destroyForcibly().waitFor();
      Site.Settled job = site.settle("first");
      assertThat(job.status()).isEqualTo(1);
      assertThat(job.alerts()).containsExactlyInAnyOrderElementsOf(alerts);

      ProcessHandle agent = Agent.of(new Spool(site.spool())).orElse(null);
      assertThat(site.command("down").run().err()).contains("Stopped the background stack");
      assertThat(Agent.of(new Spool(site.spool()))).as("was %s", agent).isEmpty();
      assertThat(site.data().resolve("stack.pid")).doesNotExist();
    }
  }

  @Test
  void manyRunsShareOneAgentAndAllGoesAwayWhenIdle() throws IOException {
    try (Site site = new Site()) {
      Path settings = site.root.resolve("settings");
      Files.writeString(
          settings, "agent.idle=1s\nstack.idle=1s\nagent-lost.after=2s\nrevalidate.after=1s\n");
      List<Command.Running> runs = new ArrayList<>();
      for (int rank = 1; rank <= 8; rank++) {
        runs.add(
            site.run("many", "true")
                .env("CHUNKWATCH_CONFIG", settings)
                .env("PMI_RANK", rank)
                .start());
      }
      ProcessHandle agent = Site.agentOf(site.spool());
      for (Command.Running run : runs) {
        try (run) {
          assertThat(run.await()).isEqualTo(new Result(0, "", ""));
        }
      }

      assertThat(Files.readString(site.spool().resolve("agent.lock")).strip())
          .isEqualTo(Long.toString(agent.pid()));
      await().atMost(Site.TIMEOUT).until(() -> Agent.of(new Spool(site.spool())).isEmpty());
      await().atMost(Site.TIMEOUT).until(() -> !Files.exists(site.data().resolve("stack.pid")));
      assertThat(site.data().resolve("stack.log")).content().startsWith("ready").hasLineCount(1);

      site.command("down").output();
      assertThat(site.data().resolve("kafka/.kafka_cleanshutdown")).exists();
    }
  }

  @Test
  void withTheBrokerDownAJobRunsAsAloneAndIsReportedLater() throws IOException {
    Site site = Site.shared();
    Path spool = site.root.resolve("outage-spool");
    Path unreachable = site.root.resolve("unreachable.properties");
    Files.writeString(
        unreachable, EmbeddedBroker.clientProperties(EmbeddedBroker.freePort(0), "secret"));

    Result result =
        site.command(
                "run",
                "--job",
                "outage",
                "--wait",
                "1s",
                "--",
                Python.CURRENT.executable(),
                WRITER,
                site.folder("outage"))
            .env("CHUNKWATCH_SPOOL", spool)
            .env("CHUNKWATCH_KAFKA_CONFIG", unreachable)
            .run();
    assertThat(result.status()).isEqualTo(137);
    assertThat(result.out()).isEqualTo("wrote 168960 rows, flushed 0; killed\n");
    assertThat(new Spool(spool).journals()).hasSize(2);

    Site.agentOf(spool).destroyForcibly();
    await().until(() -> Agent.of(new Spool(spool)).isEmpty());
    site.command("status", "--job", "outage", "--wait").env("CHUNKWATCH_SPOOL", spool).run();
    assertThat(site.settle("outage").evidence("missing-close").get("ended").asText())
        .isEqualTo("killed by SIGKILL");
  }

  @Test
  void aFullSpoolLeavesTheJobAloneAndRaisesCaptureGap() throws IOException {
    Site site = Site.shared();
    try (SmallDisk spool = new SmallDisk(site.root.resolve("full-spool"), "160k")) {
      Result result =
          site.submit(
                  "full",
                  Python.CURRENT.executable(),
                  Site.writer("healthy.py"),
                  site.folder("full"),
                  "many_small_writes")
              .env("CHUNKWATCH_SPOOL", spool.path())
              .run();
      site.command("down").env("CHUNKWATCH_SPOOL", spool.path()).output();

      assertThat(result).isEqualTo(new Result(0, "", ""));
    }
    Site.Settled job = site.settle("full");
    assertThat(job.kinds()).containsExactly("capture-gap");
    assertThat(job.status()).isEqualTo(3);
  }

  @Test
  void withoutTheSecretNothingCanBeRead() throws IOException {
    Site site = Site.shared();
    String servers =
        ClientFile.read(site.data().resolve("client.properties")).get("bootstrap.servers");
    Path guess = site.root.resolve("guess.properties");
    Files.writeString(
        guess,
        EmbeddedBroker.clientProperties(Integer.parseInt(servers.split(":", -1)[1]), "guess"));

    assertThat(site.kcat("-L").output()).contains("chunkwatch.alerts.json");
    for (List<?> access : List.of(List.of("-b", servers), List.of("-F", guess))) {
      Result refused =
          Command.of("kcat", "-C", "-t", "chunkwatch.alerts.json", "-e", "-m", 2)
              .with(access.toArray())
              .run();
      assertThat(refused.status()).isNotZero();
      assertThat(refused.out()).isEmpty();
    }
  }

  @Test
  void anUndecodableRecordIsADeadLetterAndTheMonitorCarriesOn() throws IOException {
    Site site = Site.shared();
    Path garbage = Files.writeString(site.root.resolve("garbage"), "not avro");

    site.kcat("-P", "-t", "chunkwatch.events", "-k", "job:after-garbage", garbage).output();
    site.submit("after-garbage", "true").output();

    site.command("status", "--job", "after-garbage", "--wait", "--allow-empty").output();
    assertThat(
            site.kcat("-C", "-t", "chunkwatch.events.dead", "-e", "-q", "-f", "%k|%s|%h\n")
                .output())
        .startsWith("job:after-garbage|not avro|chunkwatch.reason=not a readable Envelope")
        .hasLineCount(1);
  }

  @Test
  void wrongUsageGetsOneLine() throws IOException {
    try (Site site = new Site();
        ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertRefused(site.command("alerts", "--jsn"), "did you mean --json?");
      assertRefused(site.command("status"), "--job");
      assertRefused(
          site.command("up", "--set", "agent-lots.after=5s"), "the nearest is agent-lost.after");
      assertRefused(site.command("up", "--set", "agent-lost.after=soon"), "not a duration");
      assertRefused(
          site.command("up", "--kafka-port", taken.getLocalPort()), "port " + taken.getLocalPort());
      assertRefused(site.command("up", "--http-port", taken.getLocalPort()), "--http-port");
      assertRefused(
          site.command("alerts").env("CHUNKWATCH_KAFKA_CONFIG", "missing"), "does not exist");
      assertRefused(
          Site.shared().command("status", "--job", "unheard-of"), "no job named 'unheard-of'");
    }
  }

  private static void assertRefused(Command command, String reason) {
    Result result = command.run();
    assertThat(result.err()).startsWith("chunkwatch: ").contains(reason).hasLineCount(1);
    assertThat(result.out()).isEmpty();
    assertThat(result.status()).isEqualTo(2);
  }
}
