package dev.chunkwatch.cli.jobs;

import static dev.chunkwatch.cli.terminal.Terminal.say;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.cli.jobs.AlertActions.Hook;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.queries.alerts.AlertEscalations;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes the alert log and runs the commands that {@link AlertActions} ask for. */
public final class AlertResponder implements Consumer<Alert>, AutoCloseable {
  /** For each command. A killed job may raise an alert for each of a thousand files. */
  private static final int MAX_AT_ONCE = 8;

  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final @Nullable OutputStream log;
  private final ExecutorService logging = Executors.newSingleThreadExecutor();
  private final AlertEscalations escalations = new AlertEscalations();
  private final StartedHooks started;
  private final List<Runner> runners;
  private final Consumer<Map<String, String>> environment;

  private record Runner(Hook hook, ExecutorService threads) {}

  AlertResponder(
      @Nullable Path log,
      List<Hook> hooks,
      StartedHooks started,
      Consumer<Map<String, String>> environment)
      throws IOException {
    try {
      this.log = log == null ? null : new FileOutputStream(log.toFile(), true);
    } catch (FileNotFoundException e) {
      throw new Refusal("--alert-log cannot write " + e.getMessage(), e);
    }
    this.started = started;
    this.environment = environment;
    runners =
        hooks.stream()
            .map(hook -> new Runner(hook, Executors.newFixedThreadPool(MAX_AT_ONCE)))
            .toList();
  }

  /** Takes a state that somebody else has responded to. */
  void markHandled(Alert alert) {
    escalations.markHandled(alert);
  }

  @Override
  public void accept(Alert alert) {
    boolean escalates = escalations.escalates(alert);
    if (escalates || !AlertQueries.isFiring(alert)) {
      logging.execute(() -> append(alert));
    }
    if (escalates) {
      runners.stream()
          .filter(runner -> runner.hook().wants(alert) && started.claim(runner.hook(), alert))
          .forEach(runner -> runner.threads().execute(() -> run(runner.hook(), alert)));
    }
  }

  /** Waits a while for the commands, and leaves running those that take longer. */
  @Override
  public void close() throws IOException {
    Instant deadline = MonotonicClock.after(TIMEOUT);
    for (Runner runner : runners) {
      if (!finishes(runner.threads(), deadline)) {
        int dropped = runner.threads().shutdownNow().size();
        say(
            "not waiting any longer for '%s'%s"
                .formatted(
                    runner.hook().command(),
                    dropped == 0 ? "" : ", which misses " + dropped + " more alerts"));
      }
    }
    if (!finishes(logging, deadline)) {
      say("the alert log lacks its last lines, as its file system does not answer");
    } else if (log != null) {
      log.close();
    }
  }

  private static boolean finishes(ExecutorService threads, Instant deadline) {
    threads.shutdown();
    try {
      long millis = Math.max(100, Duration.between(MonotonicClock.now(), deadline).toMillis());
      return threads.awaitTermination(millis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** In one write, since the tasks of an array may share the file. */
  private void append(Alert alert) {
    try {
      if (log != null) {
        log.write(lineOf(alert));
      }
    } catch (IOException e) {
      say("cannot add %s to the alert log: %s".formatted(alert.getKind(), e.getMessage()));
    }
  }

  private void run(Hook hook, Alert alert) {
    // Standard output is for our results, or the job's.
    ProcessBuilder shell =
        new ProcessBuilder("/bin/sh", "-c", "exec /bin/sh -c \"$0\" >&2", hook.command())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    environment.accept(shell.environment());
    String subject = "the command for %s, '%s',".formatted(alert.getKind(), hook.command());
    try {
      started.store(hook, alert);
      Process process = shell.start();
      feed(process, alert);
      if (process.waitFor() != 0) {
        say(subject + " exited with status " + process.exitValue());
      }
    } catch (IOException e) {
      say(subject + " did not start: " + e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static void feed(Process process, Alert alert) {
    try (OutputStream input = process.getOutputStream()) {
      input.write(lineOf(alert));
    } catch (IOException unread) {
      // A command need not read its input.
    }
  }

  private static byte[] lineOf(Alert alert) {
    return (AlertJson.format(alert) + "\n").getBytes(UTF_8);
  }
}
