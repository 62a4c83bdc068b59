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

/** Plays every scene at once, and then tells of each in turn. */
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
      DemoSandbox stage = lifetime.own(new DemoSandbox());
      try {
        return perform(stage) ? 0 : 1;
      } catch (Exception e) {
        // On Ctrl-C the stage goes from under the scenes, which is no failure to tell of.
        if (stage.isClosed()) {
          return 1;
        }
        throw e;
      }
    }
  }

  private boolean perform(DemoSandbox stage) throws Exception {
    out.line("Starting a Kafka broker, a monitor, a revalidator and an agent...");
    Future<Optional<Path>> python = begin(stage::findPython);
    KafkaCluster kafka = stage.open();
    List<DemoScenario> scenes = new ArrayList<>(DemoScenario.ON_THE_JVM);
    python.get().ifPresent(found -> scenes.add(0, DemoScenario.swmr(found)));

    out.line("Running " + scenes.size() + " jobs side by side...");
    out.line("");
    play(scenes, stage);

    Instant deadline = MonotonicClock.after(timeout);
    boolean asPromised = true;
    try (ScenarioResults audience = new ScenarioResults(kafka)) {
      for (DemoScenario scene : scenes) {
        out.line(out.styled(Style.BOLD, (scenes.indexOf(scene) + 1) + ". " + scene.story()));
        audience.await(scene, deadline);
        asPromised &= tell(scene, audience);
      }
    }
    if (python.get().isEmpty()) {
      out.line("With h5py in a Python on the PATH, the demo also kills an unmodified SWMR writer.");
    }
    out.line("To watch a job of your own: " + out.styled(Style.BOLD, "chunkwatch run -- COMMAND"));
    return asPromised;
  }

  private static void play(List<DemoScenario> scenes, DemoSandbox stage)
      throws InterruptedException, ExecutionException {
    List<Future<DemoScenario>> playing = new ArrayList<>();
    for (DemoScenario scene : scenes) {
      playing.add(
          begin(
              () -> {
                scene.script().play(stage, scene.job());
                return scene;
              }));
    }
    for (Future<DemoScenario> scene : playing) {
      scene.get();
    }
  }

  private boolean tell(DemoScenario scene, ScenarioResults audience) {
    out.line("");
    new AlertPrinter(out).printGrouped(audience.alerts(scene));
    List<String> complaints = audience.mismatches(scene);
    if (scene.alerts().isEmpty() && complaints.isEmpty()) {
      for (FileState file : audience.intact(scene)) {
        out.line(out.styled(Style.GREEN, "intact") + "  " + Terminal.escape(file.getPath()));
      }
      out.line("  No alerts.");
      out.line("");
    }
    for (String complaint : complaints) {
      out.line(out.styled(Style.RED, "The demo failed here: " + complaint + "."));
      out.line("");
    }
    return complaints.isEmpty();
  }

  private static <T> Future<T> begin(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task, "demo");
    thread.setDaemon(true);
    thread.start();
    return task;
  }
}
