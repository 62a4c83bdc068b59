package dev.chunkwatch.cli.demo;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.jobs.AlertPrinter;
import dev.chunkwatch.cli.roles.ShutdownScope;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.MonotonicClock;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs all scenarios at once, and then prints the results of each in turn. */
@Command(
    name = "demo",
    description = {
      "Runs real writers into real faults and shows the alerts.",
      "It works in a temporary folder and leaves nothing behind. It exits 1 if an alert that"
          + " should come does not, or the healthy job raises one."
    })
public final class DemoCommand implements Callable<Integer> {
  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      defaultValue = "60s",
      converter = DurationOption.class,
      description = "How long to wait for alerts once the writers have ended. Default: 60s.")
  private Duration timeout;

  private final Terminal out = Terminal.standardOutput();

  @Override
  public Integer call() throws Exception {
    try (ShutdownScope lifetime = new ShutdownScope()) {
      DemoSandbox sandbox = lifetime.own(new DemoSandbox());
      try {
        return runDemo(sandbox) ? 0 : 1;
      } catch (Exception e) {
        // Ctrl-C closes the sandbox while scenarios run. The errors that follow are not worth
        // reporting.
        if (sandbox.isClosed()) {
          return 1;
        }
        throw e;
      }
    }
  }

  private boolean runDemo(DemoSandbox sandbox) throws Exception {
    out.line("Starting a Kafka broker, a monitor, a revalidator and an agent...");
    Future<Optional<Path>> python = startThread(sandbox::findPython);
    KafkaCluster kafka = sandbox.open();
    List<DemoScenario> scenarios = new ArrayList<>(DemoScenario.ON_THE_JVM);
    python
        .get()
        .ifPresent(
            found ->
                scenarios.addAll(
                    0, List.of(DemoScenario.swmr(found), DemoScenario.guarded(found))));

    out.line("Running " + scenarios.size() + " jobs side by side...");
    out.line("");
    runAll(scenarios, sandbox);

    Instant deadline = MonotonicClock.after(timeout);
    boolean asExpected = true;
    try (ScenarioResults results = new ScenarioResults(kafka)) {
      for (DemoScenario scenario : scenarios) {
        out.line(
            out.styled(
                Style.BOLD, (scenarios.indexOf(scenario) + 1) + ". " + scenario.description()));
        results.await(scenario, deadline);
        asExpected &= printResults(scenario, results);
        if (scenario.restores()) {
          out.line(out.styled(Style.GREEN, Terminal.escape(sandbox.readersLine(scenario.job()))));
          out.line("");
        }
      }
    }
    if (python.get().isEmpty()) {
      out.line(
          "With h5py in a Python on the PATH, the demo also shows SWMR and --guard, which need the HDF5 library.");
    }
    out.line("To watch a job of your own: " + out.styled(Style.BOLD, "chunkwatch run -- COMMAND"));
    return asExpected;
  }

  private static void runAll(List<DemoScenario> scenarios, DemoSandbox sandbox)
      throws InterruptedException, ExecutionException {
    List<Future<DemoScenario>> running = new ArrayList<>();
    for (DemoScenario scenario : scenarios) {
      running.add(
          startThread(
              () -> {
                scenario.script().run(sandbox, scenario.job());
                return scenario;
              }));
    }
    for (Future<DemoScenario> scenario : running) {
      scenario.get();
    }
  }

  private boolean printResults(DemoScenario scenario, ScenarioResults results) {
    out.line("");
    new AlertPrinter(out).printGrouped(results.alerts(scenario));
    List<String> mismatches = results.mismatches(scenario);
    if (scenario.alerts().isEmpty() && mismatches.isEmpty()) {
      for (FileState file : results.intact(scenario)) {
        out.line(out.styled(Style.GREEN, "intact") + "  " + Terminal.escape(file.getPath()));
      }
      out.line("  No alerts.");
      out.line("");
    }
    for (String mismatch : mismatches) {
      out.line(out.styled(Style.RED, "The demo failed here: " + mismatch + "."));
      out.line("");
    }
    return mismatches.isEmpty();
  }

  private static <T> Future<T> startThread(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task, "demo");
    thread.setDaemon(true);
    thread.start();
    return task;
  }
}
