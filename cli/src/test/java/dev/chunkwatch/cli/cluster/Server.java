package dev.chunkwatch.cli.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import java.time.Duration;
import org.awaitility.core.ConditionFactory;

/** A process that a test can kill and start again. */
final class Server implements AutoCloseable {
  private final String name;
  private final Command command;
  private final StringBuilder earlierLogs = new StringBuilder();
  private Command.Running running;

  Server(String name, Command command) {
    this.name = name;
    this.command = command;
    start();
  }

  static ConditionFactory patiently(String what) {
    return await(what)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(200))
        .atMost(Duration.ofMinutes(2));
  }

  void start() {
    running = command.start();
  }

  /** The line that a role prints once it works. */
  String awaitReady() {
    patiently(name).until(() -> running.out().contains("\n") || !running.process().isAlive());
    assertThat(running.out()).as(log()).startsWith("ready");
    return running.out().strip();
  }

  ProcessHandle process() {
    return running.process().toHandle();
  }

  void kill() {
    earlierLogs.append(running.err());
    running.close();
    running.process().onExit().join();
    running = null;
  }

  /** As systemd stops it. */
  void stop() {
    running.process().destroy();
    running.await();
    kill();
  }

  void signal(String name) {
    Command.of("kill", "-" + name, process().pid()).output();
  }

  String log() {
    return name + ":\n" + earlierLogs + (running == null ? "" : running.err());
  }

  @Override
  public void close() {
    if (running != null) {
      kill();
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
