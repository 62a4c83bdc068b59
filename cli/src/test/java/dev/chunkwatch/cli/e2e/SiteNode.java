package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A compute node as a site sets it up. Only root can read the client file of its agent. */
final class SiteNode implements AutoCloseable {
  final Installation installed = new Installation();
  final Path spools = Files.createDirectory(installed.root.resolve("spools"));
  final Command.Running agent;

  SiteNode(Site site) throws IOException {
    agent = site.asClient(Command.of(installed.launcher(), "agent", "--site", spools)).start();
    await().atMost(Site.TIMEOUT).until(() -> !agent.out().isEmpty() || !agent.process().isAlive());
    assertThat(agent.out()).as(agent.err()).startsWith("ready");
  }

  /** One of the scripts in deploy/slurm, with this node's paths. */
  Path script(String name) throws IOException {
    Path script = installed.root.resolve(name + ".sh");
    Files.writeString(
        script,
        Files.readString(Project.file("deploy/slurm/" + name + ".sh"))
            .replace("/var/spool/chunkwatch", spools.toString())
            .replace("/opt/chunkwatch", installed.home().toString()));
    Command.of("chmod", "755", script).output();
    return script;
  }

  @Override
  public void close() {
    agent.close();
    installed.close();
  }
}
