package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.queries.access.PersonalTokens;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.MailServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Two ordinary users and an operator at a site with a real Slurm. None has a Kafka credential, and
 * each works in a folder that only they can enter.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SiteUsersIT {
  private static final String OPERATOR = "bin";
  private static final String KEY = "the-key-of-this-tests-console";
  private static final String PYTHON = "/usr/bin/python3";

  private final Slurm slurm = Slurm.shared();
  private final Site site = Site.shared();
  @AutoClose private SiteNode node;
  private Path writer;
  private User ada;
  private User bob;

  /** A user whose Slurm job was killed while it wrote a file. */
  private record User(String name, String job, Path file) {
    String dataset() {
      return "results_of_" + name;
    }
  }

  @BeforeAll
  void killAJobOfEachUser() throws IOException {
    Path key = Files.writeString(Files.createTempFile(site.root, "console", ".key"), KEY);
    node =
        new SiteNode(
            site,
            "operators.group=" + OPERATOR,
            "console.url=https://console.example.org/",
            "console.key-file=" + key);
    node.watchJobsOf(slurm);
    writer = Files.copy(Site.writer("private_run.py"), node.installed.root.resolve("writer.py"));
    ada = submit("nobody");
    bob = submit("daemon");
    for (User user : List.of(ada, bob)) {
      assertThat(slurm.awaitEnd(user.job())).containsExactly("FAILED");
    }
  }

  @Test
  @Order(1)
  void eachGetsTheirOwnStatusAlertsStoryAndSalvage() {
    for (User user : List.of(ada, bob)) {
      Command.Result status = as(user, "status", "--job", user.job(), "--wait", "--json").run();
      assertThat(status.status()).as(status.err()).isEqualTo(1);
      assertThat(status.out()).contains(user.file().toString());

      List<JsonNode> alerts = Site.lines(as(user, "alerts", "--json").output());
      assertThat(alerts).extracting(alert -> alert.get("user").asText()).containsOnly(user.name());
      assertThat(alerts).extracting(alert -> alert.get("id").asText()).contains(alertOf(user));
      assertThat(Site.lines(as(user, "replay", "--job", user.job(), "--json").output()))
          .extracting(alert -> alert.get("id").asText() + alert.get("verdict"))
          .containsExactlyInAnyOrderElementsOf(
              site.alerts(user.job()).stream()
                  .map(alert -> alert.get("id").asText() + alert.get("verdict"))
                  .toList());

      Path saved = user.file().resolveSibling("saved.h5");
      Command.Result salvage = as(user, "salvage", user.file(), "-o", saved).run();
      String sum = "import h5py, sys; print(h5py.File(sys.argv[1])[sys.argv[2]][:].sum())";
      assertThat(Command.of(PYTHON, "-c", sum, saved, user.dataset()).run().out().strip())
          .as("%s", salvage)
          .isEqualTo(Long.toString(39_999L * 40_000 / 2));
    }
  }

  @Test
  @Order(2)
  void eachIsMailedAboutTheirOwnJob() throws IOException {
    try (MailServer mail = new MailServer()) {
      String settings =
          mail.settings("owners", "1s")
              + "notify.owners.job = %s,%s\n".formatted(ada.job(), bob.job());
      Path file = Files.writeString(node.installed.root.resolve("mail.settings"), settings);
      Command notifier = site.asClient(site.command("notifier", "--http-port", 0));
      try (var running = notifier.env("CHUNKWATCH_CONFIG", file).start()) {
        for (User user : List.of(ada, bob)) {
          await(running.err())
              .atMost(Site.TIMEOUT)
              .until(() -> !mail.mailsTo(user.name()).isEmpty());
          assertThat(mail.mailsTo(user.name()))
              .singleElement()
              .extracting(MailServer.Mail::body)
              .asString()
              .contains("chunkwatch salvage " + user.file())
              .doesNotContain((user.equals(ada) ? bob : ada).file().toString());
        }
      }
    }
  }

  @Test
  @Order(2)
  void anothersJobAndAlertLookLikeNone() {
    assertRefused(as(bob, "status", "--job", ada.job(), "--user", ada.name()), "no job named");
    assertRefused(as(bob, "replay", "--job", ada.job()), "no job named");
    assertRefused(as(bob, "replay", "--path", ada.file()), "no watched job is known");
    assertRefused(as(bob, "acknowledge", alertOf(ada)), "no alert or incident");
    assertRefused(as(bob, "resolve", alertOf(ada)), "no alert or incident");
    assertRefused(as(bob, "revalidate", ada.file()), ada.file().toString());
    assertRefused(as(bob, "topics"), "needs a Kafka credential");
    assertThat(site.awaitAlert(ada.job(), "missing-close").hasNonNull("acknowledgement")).isFalse();
  }

  @Test
  @Order(3)
  void anOperatorSeesAllAndNobodySignsForAnother() {
    assertThat(node.command(OPERATOR, "alerts", "--json").output())
        .contains(alertOf(ada), alertOf(bob));
    assertThat(node.command(OPERATOR, "acknowledge", alertOf(ada), "--json").output())
        .contains("\"by\":\"" + OPERATOR + "\"");
    assertThat(as(bob, "acknowledge", alertOf(bob), "--by", ada.name(), "--json").output())
        .contains("\"by\":\"" + bob.name() + "\"");

    as(bob, "silence", "--for", "1m", "--job", "hush").output();
    assertThat(node.command(OPERATOR, "silence", "--list", "--json").output())
        .contains("hush", "\"user\":\"" + bob.name());
    assertThat(as(ada, "silence", "--list", "--json").output()).isEmpty();

    String link = as(bob, "link").output().strip();
    assertThat(link).startsWith("https://console.example.org/?token=");
    String token = link.substring(link.indexOf('=') + 1);
    assertThat(new PersonalTokens(KEY).verify(token, Instant.now()))
        .contains(new Viewer(bob.name(), false));
  }

  @Test
  @Order(4)
  void aPathThatTwoUsersWriteInTurnPassesOnlyForTheSecond() {
    Path folder = node.installed.folderOf("root", "common");
    Command.of("chmod", "777", folder).output();
    Path file = folder.resolve("out.h5");
    gated(ada, "first", file).output();
    assertThat(as(bob, "revalidate", file, "--json").output())
        .as("a file that he can read")
        .contains("\"intact\"");

    Command.of("chown", bob.name(), file).output();
    Command.of("chmod", "600", file).output();
    gated(bob, "second", file).output();

    Command.Result first = as(ada, "status", "--job", "first").run();
    assertThat(first.status()).as("%s", first).isEqualTo(3);
    assertThat(first.out() + first.err())
        .contains("Another user's job has since replaced it")
        .doesNotContain("second", bob.name());
    assertThat(as(bob, "replay", "--path", file).output())
        .as("only his own part")
        .contains("1 writer, 1 target", "intact");
  }

  @Test
  @Order(5)
  void aFloodHoldsUpNobodyElseAndAFollowerOutlastsARestart() throws IOException {
    Path log = ada.file().resolveSibling("on-alert");
    try (var follower =
        as(ada, "alerts", "--follow", "--job", "later")
            .with("--on-alert", "missing-close=cat >>" + log)
            .start()) {
      Path flooder = Files.copy(Site.writer("flood.py"), node.installed.root.resolve("flood.py"));
      try (var flood =
          Installation.as(bob.name(), PYTHON, flooder, node.spools.resolve("socket")).start()) {
        await().atMost(Site.TIMEOUT).until(() -> flood.out().contains("turned away"));
        write(ada, "later", "one.h5");
        await()
            .atMost(Site.TIMEOUT)
            .untilAsserted(() -> assertThat(log).content().contains("one.h5"));
        assertThat(as(ada, "status", "--job", "later", "--wait").run().status()).isEqualTo(1);
        assertThat(flood.process().isAlive()).as(flood.err()).isTrue();
      }

      node.stop();
      assertRefused(as(bob, "alerts"), "the site's agent does not answer");
      node.start();
      write(ada, "later", "two.h5");
      await()
          .atMost(Site.TIMEOUT)
          .untilAsserted(() -> assertThat(log).content().contains("two.h5"));
      assertThat(log).content().hasLineCount(2);
      assertThat(follower.process().isAlive()).isTrue();
    }
  }

  private User submit(String name) {
    Path folder = node.installed.folderOf(name, "private-" + name);
    User user = new User(name, "", folder.resolve("run.h5"));
    String script = "%s %s run.h5 %s die".formatted(PYTHON, writer, user.dataset());
    Command sbatch = slurm.sbatch(script, "--uid=" + name, "--output=out", "-D", folder);
    return new User(name, slurm.submit(sbatch.env("CHUNKWATCH_SHARED", folder)), user.file());
  }

  private Command gated(User user, String job, Path file) {
    return as(user, "run", "--gate", "--job", job, "--", PYTHON, writer, file, user.dataset())
        .with("close");
  }

  private void write(User user, String job, String name) {
    Path file = user.file().resolveSibling(name);
    Command.Result killed =
        as(user, "run", "--job", job, "--", PYTHON, writer, file, user.dataset(), "die").run();
    assertThat(killed.status()).as(killed.err()).isEqualTo(137);
  }

  private String alertOf(User user) {
    return site.awaitAlert(user.job(), "missing-close").get("id").asText();
  }

  private Command as(User user, Object... arguments) {
    return node.command(user.name(), arguments);
  }

  private static void assertRefused(Command command, String reason) {
    Command.Result result = command.run();
    assertThat(result.status()).as("%s", result).isEqualTo(2);
    assertThat(result.err()).contains(reason);
    assertThat(result.out()).isEmpty();
  }
}
