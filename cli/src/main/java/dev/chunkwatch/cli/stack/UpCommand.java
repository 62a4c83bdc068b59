package dev.chunkwatch.cli.stack;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.process.KafkaClock;
import dev.chunkwatch.cli.roles.ShutdownScope;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.streams.projection.node.NodeLiveness;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the embedded stack. */
@Command(
    name = "up",
    description = {
      "Runs a broker, a monitor and a revalidator in the foreground.",
      "Other commands start these in the background when they need them, and this takes over from"
          + " those. It serves the console too, prints a line starting 'ready' with its link, and keeps its history in CHUNKWATCH_DATA."
    })
public final class UpCommand implements Callable<Integer> {
  private static final int MAX_PORT = 65_535;

  @Option(
      names = "--kafka-port",
      paramLabel = "N",
      description = "The broker's port on loopback. 0, the default, picks a free one and keeps it.")
  private int kafkaPort;

  @Option(
      names = "--http-port",
      paramLabel = "N",
      description = "The console's port on loopback, likewise.")
  private int httpPort;

  /** Whoever passes this holds start.lock on our behalf, or has left it to this process. */
  @Option(names = "--background", hidden = true)
  private boolean background;

  @Mixin private SettingOptions options;

  @Override
  public Integer call() throws Exception {
    Settings settings = options.load();
    if (Math.min(kafkaPort, httpPort) < 0 || Math.max(kafkaPort, httpPort) > MAX_PORT) {
      throw new Refusal("a port is a number from 0 to " + MAX_PORT);
    }
    KafkaClock.install();
    DataFolder data = DataFolder.prepare();
    try (ShutdownScope scope = new ShutdownScope()) {
      EmbeddedStack stack =
          background ? start(data, settings, scope) : takeOver(data, settings, scope);
      // Closing any descriptor of the file releases a lock that this process has inherited.
      data.lockFile("start").close();
      Terminal.standardOutput().line("ready " + Terminal.escape(stack.describe()));
      if (!background && Environment.site().isPresent()) {
        Terminal.say(
            "other commands ask the site's agent; for them to use this stack, unset CHUNKWATCH_SITE"
                + " and set CHUNKWATCH_DATA="
                + Shell.quote(data.path().toString()));
      }
      serve(stack, data, settings);
      return 0;
    }
  }

  private EmbeddedStack takeOver(DataFolder data, Settings settings, ShutdownScope scope)
      throws Exception {
    try (FileChannel start = data.lockFile("start")) {
      start.lock();
      Optional<DataFolder.LiveStack> before = new StackControl(data).stopBackground();
      if (before.isPresent() && !before.get().background()) {
        throw new Refusal(
            "chunkwatch up already runs on %s, as pid %d"
                .formatted(data.path(), before.get().process().pid()));
      }
      return start(data, settings, scope);
    }
  }

  private EmbeddedStack start(DataFolder data, Settings settings, ShutdownScope scope)
      throws Exception {
    return EmbeddedStack.start(data, settings, kafkaPort, background ? null : httpPort, scope);
  }

  /** Returns when a background stack is idle, or its folder has been deleted. */
  private void serve(EmbeddedStack stack, DataFolder data, Settings settings) throws Exception {
    // A silent node must be noticed, and its targets checked, before the monitor goes.
    Duration timeOuts =
        settings.get(NodeLiveness.AFTER).plus(settings.get(Revalidation.AFTER)).plusSeconds(5);
    Duration idle = Collections.max(List.of(settings.get(Configuration.STACK_IDLE), timeOuts));
    Instant usedAt = MonotonicClock.now();
    try (FileChannel users = data.lockFile("users")) {
      while (Files.exists(data.clientFile())) {
        Optional<Throwable> failure = stack.health().awaitFailure(Duration.ofSeconds(1));
        if (failure.isPresent()) {
          throw new Refusal("a role has stopped: " + failure.get().getMessage(), failure.get());
        }
        try (FileLock unused = background && !stack.health().isBusy() ? users.tryLock() : null) {
          if (unused == null) {
            usedAt = MonotonicClock.now();
          } else if (MonotonicClock.hasPassed(usedAt.plus(idle))) {
            stack.close();
            return;
          }
        }
      }
    }
  }
}
