package dev.chunkwatch.cli.cluster;

import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.cli.StartsEarly;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs the steps in docs/operations.md as they are written, below a folder that stands for the
 * root, and plays the part of systemd. The upgrade is to this same build; {@code ReleasedDataIT}
 * opens what older ones stored.
 */
@StartsEarly
class OperationsIT {
  private static final String ACCOUNT = "etc/chunkwatch/admin";

  @AutoClose private final Deployment site = new Deployment("topics.partitions=2");
  private final Map<String, Server> units = new HashMap<>();
  private final Map<String, Object> variables = new HashMap<>();

  @RegisterExtension
  final AfterTestExecutionCallback logs =
      test -> test.getExecutionException().ifPresent(e -> System.err.println(site.logs()));

  OperationsIT() throws IOException {
    site.folder("out");
    site.folder("etc/chunkwatch");
    Path launcher = Project.file("cli/target/dist/bin/chunkwatch");
    Files.createSymbolicLink(site.folder("opt/chunkwatch/bin").resolve("chunkwatch"), launcher);
    variables.put("PATH", site.root.resolve("opt/chunkwatch/bin") + ":" + System.getenv("PATH"));
    variables.put("BACKUP", site.root.resolve("backup.tar"));
    variables.put("RELEASE", site.root.resolve("release.tar"));
    shell("tar -cf \"$RELEASE\" -C opt chunkwatch");
  }

  @AfterEach
  void stopTheAgentAndAnyStack() {
    chunkwatch("down").run();
  }

  @Test
  void aClusterSurvivesBackupUpgradeAndRestore() throws Exception {
    startCluster();
    String alerts = runFirstJobs();

    follow("Backup");
    follow("Upgrade");
    runJob("later").output();
    assertThat(status("later").status()).isZero();
    chunkwatch("down").output();
    follow("Restore");

    units.forEach(
        (name, unit) -> {
          if (name.startsWith("chunkwatch@")) {
            unit.awaitReady();
          }
        });
    assertAllIsAsAtTheBackup(alerts);
    Path notified = site.root.resolve("alerts.jsonl");
    Server.patiently("the notifier")
        .until(() -> Files.readString(notified).contains("content-mismatch"));
  }

  @Test
  void anEmbeddedStackIsRestoredAndTakesANewRetention() throws Exception {
    variables.put("CHUNKWATCH_KAFKA_CONFIG", "");
    String alerts = runFirstJobs();

    follow("Embedded backup");
    follow("Embedded restore");
    Files.writeString(site.root.resolve("settings"), "history.retention=90d");

    assertAllIsAsAtTheBackup(alerts);
    assertThat(site.root.resolve("data/stack.log"))
        .content()
        .contains("chunkwatch.events: retention changed from 30 days to 90 days");
  }

  /** Returns the alerts that then fire. */
  private String runFirstJobs() {
    run("healthy", Python.OLD.executable(), jobs(), "healthy").output();
    run("killed", Python.OLD.executable(), jobs(), "killed").run();
    assertThat(status("healthy").status()).isZero();
    assertThat(status("killed").status()).isEqualTo(1);
    String alerts = chunkwatch("alerts", "--json").output();
    assertThat(alerts).contains("\"missing-close\"", "\"firing\"");
    return alerts;
  }

  private void assertAllIsAsAtTheBackup(String alerts) throws IOException {
    assertThat(chunkwatch("alerts", "--json").output()).isEqualTo(alerts);
    assertThat(status("healthy").status()).isZero();
    assertThat(status("killed").status()).isEqualTo(1);
    assertThat(chunkwatch("status", "--job", "later").run().status()).isEqualTo(2);

    // The file has no metadata, so only its history can place the chunks.
    chunkwatch("salvage", "out/killed/open.h5", "-o", "salvaged.h5").run();
    String compare =
        "import h5py, numpy;"
            + " assert (h5py.File('salvaged.h5')['values'][:].ravel() == numpy.arange(4096) % 251).all()";
    Python.CURRENT.command("-c", compare).in(site.root).output();

    runJob("new").output();
    assertThat(status("new").status()).isZero();

    // The values are not compressed, so only a write-time digest can show this.
    Path closed = site.root.resolve("out/healthy/closed.h5");
    FileTime written = Files.getLastModifiedTime(closed);
    try (FileChannel file = FileChannel.open(closed, WRITE)) {
      file.write(ByteBuffer.wrap(new byte[] {99}), file.size() - 2);
    }
    Files.setLastModifiedTime(closed, written);
    assertThat(chunkwatch("revalidate", "--json", closed).run().out()).contains("content-mismatch");
  }

  private void startCluster() throws Exception {
    int port = Deployment.freePort();
    String listeners =
        """
        listeners=PLAINTEXT://127.0.0.1:%d,CONTROLLER://@
        listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
        """
            .formatted(port);
    units.put("kafka", Brokers.start(site, 1, id -> listeners).get(0));
    site.addAccount(ACCOUNT, "bootstrap.servers=127.0.0.1:" + port);
    startRole("monitor").awaitReady();
    startRole("revalidator");
    String file = "notify.log.file=" + site.root.resolve("alerts.jsonl");
    startRole("notifier", "--set", "notify.log.type=jsonl", "--set", file);
    startRole("console").awaitReady();
  }

  /** With the data folder that chunkwatch@.service gives it. */
  private Server startRole(String role, Object... flags) {
    Command command =
        chunkwatch(role)
            .with(flags)
            .env("CHUNKWATCH_DATA", site.folder("var/lib/chunkwatch/" + role));
    Server server = site.own(new Server(role, command));
    units.put("chunkwatch@" + role, server);
    return server;
  }

  private void follow(String heading) throws IOException {
    Matcher steps =
        Pattern.compile("## " + heading + "\n.*?```sh\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Project.file("docs/operations.md")));
    assertThat(steps.find()).as(heading).isTrue();
    for (String step : steps.group(1).lines().toList()) {
      List<String> words = List.of(step.split(" "));
      if (words.get(0).equals("systemctl")) {
        words.stream()
            .skip(2)
            .map(units::get)
            .forEach(words.get(1).equals("stop") ? Server::stop : Server::start);
      } else {
        shell(step.replace("var/lib/kafka", "broker-0").replaceAll("(?<=[ =])/", "./"));
      }
    }
  }

  private void shell(String line) {
    inSite(Command.of("bash", "-ec", line)).output();
  }

  private Command runJob(String name) {
    String script = "import h5py; f = h5py.File('out/%s.h5', 'w'); f['x'] = [1]; f.close()";
    return run(name, Python.CURRENT.executable(), "-c", script.formatted(name));
  }

  private Command run(String job, Object... command) {
    return chunkwatch("run", "--job", job, "--wait", "60s", "--shared", site.root, "--")
        .with(command);
  }

  private Command.Result status(String job) {
    return chunkwatch("status", "--job", job, "--wait", "--timeout", "80s").run();
  }

  private Command chunkwatch(Object... arguments) {
    return inSite(Command.of(site.root.resolve("opt/chunkwatch/bin/chunkwatch")).with(arguments));
  }

  private Command inSite(Command command) {
    return site.as(ACCOUNT, command)
        .env("CHUNKWATCH_SPOOL", site.root.resolve("spool"))
        .env(variables)
        .in(site.root);
  }

  private static Path jobs() {
    return Project.file("cli/src/test/releases/jobs.py");
  }
}
