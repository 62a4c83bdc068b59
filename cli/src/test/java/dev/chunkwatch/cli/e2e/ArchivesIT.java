package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * The archives, unpacked to a path with a space, for a user who can neither write there nor
 * compile.
 */
@EnabledIfSystemProperty(named = "archives", matches = ".*")
class ArchivesIT {
  private static final String UNFINISHED = "exec 3> open.nc; printf 'CDF\\1' >&3; kill -9 $$";

  private Path root;
  private Path home;

  @BeforeEach
  void makeUser(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    home = Files.createDirectory(root.resolve("home"));
    assumeTrue(Command.of("chown", "nobody", home).run().status() == 0, "another user needs root");
    Command.of("chmod", "755", root).output();
    Path bin = Files.createDirectory(root.resolve("bin"));
    for (String name : List.of("bash", "sh", "readlink", "env", "setsid")) {
      Files.createSymbolicLink(bin.resolve(name), Project.program(name));
    }
  }

  @Test
  void theWholeOneRunsTheDemoAndAJob() {
    Path launcher = unpack("chunkwatch-[0-9]*");
    try {
      Command.Result demo = asUser(launcher, "demo").run();
      assertThat(demo.status()).as(demo.err()).isZero();
      assertThat(demo.out()).contains("missing-close");
      assertThat(demo.err()).doesNotContain("WARNING");

      assertThat(asUser(launcher, "run", "sh", "-c", UNFINISHED).run().err())
          .contains("missing-close");
    } finally {
      asUser(launcher, "down").run();
    }
  }

  @Test
  void theOneForNodesShipsToAClusterWithItsOwnJava() throws IOException {
    Path launcher = unpack("chunkwatch-node-*");
    Site site = Site.shared();
    Path client = root.resolve("client.properties");
    Files.writeString(client, Files.readString(site.data().resolve("client.properties")));
    try {
      asUser(launcher, "run", "--job", "from-node", "--wait", "60s", "sh", "-c", UNFINISHED)
          .env("CHUNKWATCH_KAFKA_CONFIG", client)
          .run();

      assertThat(site.awaitAlert("from-node", "missing-close").get("user").asText())
          .isEqualTo("nobody");
      assertThat(Site.agentOf(home.resolve("spool")).info().command().orElseThrow())
          .startsWith(root.toString());
      assertThat(
              asUser(launcher, "status", "--job", "from-node", "--wait")
                  .env("CHUNKWATCH_KAFKA_CONFIG", client)
                  .run()
                  .status())
          .isOne();
      assertThat(asUser(launcher, "--help").output()).contains("salvage");
      assertThat(asUser(launcher, "up").run().err()).contains("has no broker");
      assertThat(Command.of("find", root, "-name", "*rocksdb*", "-o", "-name", "kafka_*").output())
          .isEmpty();
    } finally {
      asUser(launcher, "down").run();
    }
  }

  private Path unpack(String name) {
    Path folder = root.resolve("my tools");
    String script =
        "mkdir \"$0\" && tar -xf %s.tar.gz -C \"$0\" --strip-components 1".formatted(name);
    Command.of("sh", "-c", script, folder).in(Project.file("cli/target")).output();
    return folder.resolve("bin/chunkwatch");
  }

  private Command asUser(Object... command) {
    return Command.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
        .with("env", "PATH=" + root.resolve("bin"), "HOME=" + home)
        .with(command)
        .in(home)
        .env("CHUNKWATCH_SPOOL", home.resolve("spool"));
  }
}
