package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.RecordedVerdicts;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.rules.CaptureGap;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Tells whether a job's output can be used. */
@Command(
    name = "status",
    description = "Gives a verdict on each target that a job wrote and left in place.",
    sortOptions = false,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:all intact",
      "1:something is incomplete or damaged, or a critical alert of the job fires",
      "2:wrong usage, or no such job",
      "3:nothing is wrong, but something is unverified, still being written or not captured"
    })
public final class StatusCommand implements Callable<Integer> {
  private static final int WRONG = 1;
  private static final int UNSURE = 3;

  @Option(names = "--job", paramLabel = "NAME", required = true, description = "The job's name.")
  private String job;

  @Option(
      names = "--wait",
      description = "First let the job end, and its verdicts and alerts settle.")
  private boolean waiting;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      converter = DurationOption.class,
      defaultValue = "10m",
      description = "How long to wait (default: ${DEFAULT-VALUE}).")
  private Duration timeout;

  @Option(names = "--json", description = "Print a line of JSON per target.")
  private boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException {
    int ownRuns =
        Environment.variable("CHUNKWATCH_RUN").isPresent()
                && job.equals(System.getenv("CHUNKWATCH_JOB"))
            ? 1
            : 0;
    try (Connection kafka = Connection.open();
        JobView view = new JobView(kafka, job)) {
      Optional<String> pending =
          waiting
              ? new Settling(view, ownRuns, Instant.now().plus(timeout)).await()
              : Optional.empty();
      if (view.state().isEmpty() && pending.isEmpty()) {
        throw new Refusal(
            "no job named '" + job + "' is known; chunkwatch run prints each job's name");
      }
      int status = report(view, view.activeRuns() > ownRuns);
      pending.ifPresent(
          what ->
              Terminal.standardError()
                  .line(
                      "chunkwatch: still waiting after %s for %s"
                          .formatted(Units.duration(timeout), Terminal.escape(what))));
      return pending.isPresent() ? UNSURE : status;
    }
  }

  private int report(JobView view, boolean running) throws IOException {
    List<FileState> targets = view.targets();
    int status = RecordedVerdicts.print(targets, json);

    Terminal notes = json ? Terminal.standardError() : Terminal.standardOutput();
    if (targets.isEmpty()) {
      notes.line("The job has left no HDF5, NetCDF or Zarr target.");
    }
    for (Progress files : view.state().map(JobState::getProgress).orElse(List.of())) {
      notes.line(
          "%s: %d of %d written"
              .formatted(
                  Terminal.escape(files.getGlob()), files.getWritten(), files.getExpected()));
    }
    if (running) {
      notes.line("The job is still running.");
    }
    boolean silent = view.state().map(JobState::getLostRuns).orElse(0) > 0;
    if (silent) {
      notes.line("A node of the job has gone silent, so there may be more than is shown here.");
    }
    List<Alert> firing =
        view.alerts().stream().filter(alert -> alert.getState() == AlertState.FIRING).toList();
    if (!firing.isEmpty()) {
      notes.line("");
      new AlertPrinter(notes).printGrouped(firing);
    }

    if (status == WRONG
        || firing.stream().anyMatch(alert -> alert.getSeverity() == Severity.CRITICAL)) {
      return WRONG;
    }
    return running
            || silent
            || firing.stream().anyMatch(alert -> alert.getKind().equals(CaptureGap.KIND))
        ? UNSURE
        : status;
  }
}
