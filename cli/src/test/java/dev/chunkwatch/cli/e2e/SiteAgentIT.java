package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class SiteAgentIT {
  private static final String KILLED_WRITER =
      "exec 3>\"$0\"; printf '\\211HDF\\r\\n\\032\\n' >&3; kill -9 $$";

  @AutoClose private static SiteNode node;

  private final Site site = Site.shared();

  @BeforeAll
  static void setUpTheNode() throws IOException {
    node = new SiteNode(Site.shared());
  }

  @Test
  void eachUsersJobIsShippedUnderTheSpoolsOwnerWhateverAnotherSpoolHolds() throws IOException {
    Path precious = Files.writeString(node.installed.root.resolve("precious"), "data");
    Path cluttered = prolog("daemon");
    String clutter =
        """
        mkfifo a-999999991-1.0.journal a-999999991-1.shipped
        mkdir a-999999992-1.0.journal
        for name in a-999999993-1.0.journal a-999999993-1.shipped.new a-999999993.roll agent.lock; do
          ln -s "$0" $name
        done
        """;
    Installation.as("daemon", "sh", "-ec", clutter, precious).in(cluttered).output();
    Path plain = prolog("nobody");

    for (String user : new String[] {"nobody", "daemon"}) {
      Path file = node.installed.folderOf(user, user).resolve("a.h5");
      Command.Result job =
          node.command(user, "run", "--job", "of-" + user, "--wait", "60s", "--")
              .with("sh", "-c", KILLED_WRITER, file)
              .env("USER", "root")
              .run();

      assertThat(job.status()).as(job.err()).isEqualTo(137);
      JsonNode alert = site.awaitAlert("of-" + user, "missing-close");
      assertThat(alert.get("user").asText()).isEqualTo(user);
    }
    await().atMost(Site.TIMEOUT).until(() -> new Spool(cluttered).journals().isEmpty());
    assertThat(precious).hasContent("data");
    assertThat(plain.resolve("agent.log")).as("the log of an agent of its own").doesNotExist();
    Path clientFile = site.data().resolve("client.properties");
    assertThat(Installation.as("nobody", "cat", clientFile).run().status()).isNotZero();
  }

  @Test
  void aSchedulersIdFindsOnlyTheCallersJobEvenIfItIsFollowedBeforeItStarts() throws IOException {
    prolog("nobody");
    Path file = node.installed.folderOf("nobody", "with-id").resolve("a.h5");
    try (var follower = node.command("nobody", "alerts", "--follow", "--job=88801").start()) {
      Polls.until(() -> assertThat(follower.err()).contains("no job named '88801'"));

      node.command("nobody", "run", "--job=with-id", "--deadline=1h", "--")
          .with("sh", "-c", KILLED_WRITER, file)
          .env("SLURM_JOB_ID", "88801")
          .run();

      Polls.until(() -> assertThat(follower.out()).contains("missing-close"));
    }
    assertThat(node.command("nobody", "alerts", "--job=88801").output()).contains("missing-close");
    Command.Result stranger = node.command("daemon", "alerts", "--job=88801").run();
    assertThat(stranger.out() + stranger.err()).contains("no job named").doesNotContain("with-id");
  }

  @Test
  void doctorNeedsNoCredential() throws IOException {
    prolog("nobody");

    assertThat(node.command("nobody", "doctor").output())
        .containsPattern("ok +spool +" + node.spools + "/65534")
        .containsPattern("ok +broker +the site's agent reaches Kafka, and shows nobody their own");
  }

  @Test
  void theDefaultSiteIsFoundUnlessAKafkaIsNamedAndGivesALoginUserASpool() throws IOException {
    Path launcher = node.installed.launcher().resolveSibling("with-default");
    String script = Files.readString(node.installed.launcher());
    Files.writeString(launcher, script.replace("/var/spool/chunkwatch", node.spools.toString()));
    Command.of("chmod", "755", launcher).output();
    Path home = node.installed.folderOf("sys", "login");

    Installation.as("sys", launcher, "run", "true").env("HOME", home).output();
    String alerts = Installation.as("sys", launcher, "alerts").env("HOME", home).output();

    assertThat(alerts).isEqualTo("No alerts.\n");
    assertThat(Files.getOwner(node.spools.resolve("3")).getName()).isEqualTo("sys");
    assertThat(home).as("where a private stack would be").isEmptyDirectory();
    assertThat(Command.of(launcher, "link").env("CHUNKWATCH_DATA", home).run().err())
        .contains("this node has none");
  }

  @Test
  void aSocketThatIsNotRootsIsNotAsked() {
    Path folder = node.installed.folderOf("nobody", "impostor");
    String listen =
        """
        import socket, time
        server = socket.socket(socket.AF_UNIX)
        server.bind("socket")
        server.listen()
        print("listening", flush=True)
        time.sleep(600)
        """;
    try (var server =
        Installation.as("nobody", "/usr/bin/python3", "-c", listen).in(folder).start()) {
      await().atMost(Site.TIMEOUT).until(() -> !server.out().isEmpty());

      Command.Result alerts = node.command("nobody", "alerts").env("CHUNKWATCH_SITE", folder).run();

      assertThat(alerts.status()).isEqualTo(2);
      assertThat(alerts.err()).contains("not by root");
    }
  }

  @Test
  void aFolderThatUsersCouldChangeIsRefused() {
    Path folder = node.installed.folderOf("nobody", "not-roots");

    Command.Result agent = site.asClient(site.command("agent", "--site", folder)).run();

    assertThat(agent.err()).contains("make " + folder + " root's").hasLineCount(1);
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void theTaskPrologKeepsAPreloadAndAnOriginAndCanBeDeclined() throws IOException {
    prolog("nobody");
    Path script = node.script("task-prolog");
    String siteOnly = "export CHUNKWATCH_SITE=" + node.spools + "\n";

    assertThat(Installation.as("nobody", script).env("LD_PRELOAD", "libm.so.6").output())
        .contains("/libchunkwatch.so:libm.so.6\n", "export CHUNKWATCH_ORIGIN=site\n");
    assertThat(
            Installation.as("nobody", script)
                .env("CHUNKWATCH_RUN", "a1")
                .env("CHUNKWATCH_ORIGIN", "node1/7")
                .output())
        .doesNotContain("ORIGIN");
    assertThat(Installation.as("nobody", script).env("CHUNKWATCH_WATCH", "no").output())
        .isEqualTo(siteOnly);
    assertThat(Installation.as("bin", script).output()).as("with no spool").isEmpty();
  }

  private static Path prolog(String user) throws IOException {
    String uid = Command.of("id", "-u", user).output().strip();
    Command.of(node.script("prolog")).env("SLURM_JOB_UID", uid).output();
    return node.spools.resolve(uid);
  }
}
