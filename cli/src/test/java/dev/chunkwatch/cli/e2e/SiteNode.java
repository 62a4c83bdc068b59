package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** A compute node as a site sets it up. Only root can read the client file of its agent. */
final class SiteNode implements AutoCloseable {
  final Installation installed = new Installation();
  final Path spools = Files.createDirectory(installed.root.resolve("spools"));
  private final Command command;
  private Command.Running agent;

  SiteNode(Site site, String... settings) throws IOException {
    command = site.asClient(Command.of(installed.launcher(), "agent", "--site", spools));
    Arrays.stream(settings).forEach(setting -> command.with("--set", setting));
    start();
  }

  void start() {
    agent = command.start();
    await().atMost(Site.TIMEOUT).until(() -> !agent.out().isEmpty() || !agent.process().isAlive());
    assertThat(agent.out()).as(agent.err()).startsWith("ready");
  }

  void stop() {
    agent.close();
    agent.process().onExit().join();
  }

  /** One of our commands as an ordinary user runs it, with no client file. */
  Command command(String user, Object... arguments) {
    return Installation.as(user, installed.launcher())
        .with(arguments)
        .env("CHUNKWATCH_SITE", spools)
        .env("HOME", installed.folderOf(user, "home-" + user));
  }

  /** Installs the prologs and the epilog, in place of any earlier node's. */
  void watchJobsOf(Slurm slurm) throws IOException {
    for (String hook : List.of("prolog", "task-prolog", "epilog")) {
      // Other tests' jobs, which are root's, must not be watched by this site.
      String guarded = "#!/bin/sh\n[ $SLURM_JOB_UID = 0 ] || exec " + script(hook) + "\n";
      Command.of("chmod", "755", Files.writeString(slurm.hooks(hook).resolve("site"), guarded))
          .output();
    }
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
