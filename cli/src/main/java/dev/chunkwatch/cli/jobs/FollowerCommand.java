package dev.chunkwatch.cli.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.agent.translate.WriterIdentity;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.process.Jvm;
import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.cli.stack.StackControl;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.status.Caller;
import dev.chunkwatch.queries.status.JobLookup;
import dev.chunkwatch.queries.status.JobView;
import dev.chunkwatch.queries.status.RunOutcome;
import dev.chunkwatch.schemas.JobId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Serves the {@code --alert-log} and {@code --on-alert} of a {@code run} while its job runs, and
 * then gives the summary. Standard input is a pipe from {@code run}, as alert_reporter.c describes.
 */
@Command(name = "run-follower", hidden = true)
public final class FollowerCommand implements Callable<Integer> {
  private static final int NOT_SHIPPED = -1;
  private static final int COUNT_RANKS = 'r';
  private static final int SUMMARISED = 'g';

  /** Variables that the launcher changed for this JVM. Alert commands get their original values. */
  private static final List<String> CHANGED = List.of("LC_ALL", "LD_PRELOAD", "_JAVA_SR_SIGNUM");

  /** Variables that only a rank has. SLURM_PROCID is left out, as a batch script has it too. */
  private static final List<String> RANK_VARIABLES =
      List.of("SLURM_STEP_ID", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID");

  @Mixin private RunSummary summary = new RunSummary();
  @Mixin private AlertActions actions = new AlertActions();

  @Option(names = "--pid", required = true)
  private long pid;

  /** When the run began, in milliseconds since 1970. */
  @Option(names = "--since", required = true)
  private long since;

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    FutureTask<Integer> end = new FutureTask<>(System.in::read);
    new Thread(end, "run's end").start();
    try (AlertResponder responder = actions.open(environmentOfRun())) {
      if (awaitKafka(end)) {
        try (Connection kafka = Connection.open()) {
          follow(kafka, responder, end);
        }
      }
    }
    return 0;
  }

  private void follow(Connection kafka, AlertResponder responder, Future<Integer> end)
      throws InterruptedException, ExecutionException {
    AlertFollower follower = AlertFollower.ofJob(kafka, summary.job, ownAlertsTo(responder));
    try (follower) {
      if (end.get() == NOT_SHIPPED || end.get() == SUMMARISED) {
        return;
      }
      try (JobView view = summary.openJob(kafka.records(), Caller.ofThisProcess())) {
        RunOutcome outcome = summary.settle(view);
        if (end.get() == COUNT_RANKS) {
          summary.printRanks(view, Terminal.standardError());
        }
        if (kafka.isEmbedded()) {
          summary.print(view, outcome, Terminal.standardError());
        }
      }
    }
  }

  /**
   * Passes on this run's alerts and, in a rank, those of the other ranks, which may each have their
   * own run. Alerts from before this run began were handled by an earlier step's follower.
   */
  private Consumer<Alert> ownAlertsTo(AlertResponder responder) {
    // Runs that a script starts side by side each have a follower, and must not all act on one
    // alert.
    boolean isRank =
        RANK_VARIABLES.stream().anyMatch(name -> Environment.variable(name).isPresent());
    Predicate<Alert> ofAttempt =
        WriterIdentity.sameAttempt(System.getenv(), summary.run).and(alert -> isRank);
    Optional<JobId> job = Optional.of(JobLookup.of(summary.job).presumed());
    return alert -> {
      if (summary.run.equals(alert.getRun())) {
        responder.accept(alert);
      } else if (job.equals(JobId.of(alert)) && ofAttempt.test(alert)) {
        if (alert.getUpdatedAt().toEpochMilli() < since) {
          responder.markHandled(alert);
        } else {
          responder.accept(alert);
        }
      }
    };
  }

  /**
   * Waits for the agent to start the embedded stack. One that this process started would inherit
   * its ignoring of SIGTERM.
   */
  private static boolean awaitKafka(Future<?> end) throws IOException, InterruptedException {
    if (!Environment.isEmbedded()) {
      return true;
    }
    StackControl stack = new StackControl(DataFolder.prepare());
    while (!stack.isLive() && !end.isDone()) {
      TimeUnit.MILLISECONDS.sleep(200);
    }
    // With few threads there is no agent yet, and the stack will run in this process.
    return stack.isLive() || Jvm.areTasksScarce();
  }

  private Consumer<Map<String, String>> environmentOfRun() throws IOException {
    byte[] original = Files.readAllBytes(Path.of("/proc", Long.toString(pid), "environ"));
    return variables -> {
      CHANGED.forEach(variables::remove);
      for (String variable : new String(original, UTF_8).split("\0", -1)) {
        String[] parts = variable.split("=", 2);
        if (parts.length == 2 && CHANGED.contains(parts[0])) {
          variables.put(parts[0], parts[1]);
        }
      }
      variables.put("CHUNKWATCH_PID", Long.toString(pid));
    };
  }
}
