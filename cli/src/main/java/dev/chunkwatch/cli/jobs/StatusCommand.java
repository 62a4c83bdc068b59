package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.kafka.Revalidations;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.RecordedVerdicts;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.rules.CaptureGap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
      "2:wrong usage, no such job, or its command could not be started",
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
      Instant deadline = Instant.now().plus(timeout);
      Optional<String> pending =
          waiting ? new Settling(view, ownRuns, deadline).await() : Optional.empty();
      if (view.state().isEmpty() && pending.isEmpty()) {
        throw new Refusal(
            "no job named '" + job + "' is known; chunkwatch run prints each job's name");
      }
      List<FileState> targets = view.targets();
      if (targets.isEmpty() && pending.isEmpty()) {
        view.state().ifPresent(this::requireStarted);
      }
      if (waiting && pending.isEmpty()) {
        targets = refreshed(kafka, targets, deadline);
      }
      int status = report(view, targets, view.activeRuns() > ownRuns);
      pending.ifPresent(
          what ->
              Terminal.standardError()
                  .line(
                      "chunkwatch: still waiting after %s for %s"
                          .formatted(Units.duration(timeout), Terminal.escape(what))));
      return pending.isPresent() ? UNSURE : status;
    }
  }

  /** By the shell's convention, which {@code run} follows, 126 and 127 mean that nothing ran. */
  private void requireStarted(JobState state) {
    Integer status = state.getLastStatus();
    if (state.getActiveRuns() == 0 && status != null && (status == 126 || status == 127)) {
      throw new Refusal(
          "job '%s' left nothing to check: its command could not be started (status %d)"
              .formatted(job, status));
    }
  }

  /** A gate must not pass on a verdict that something unwatched has visibly outdated. */
  private static List<FileState> refreshed(
      Connection kafka, List<FileState> targets, Instant deadline)
      throws IOException, InterruptedException {
    String host = ProcessStat.hostName();
    List<Key> outdated =
        targets.stream()
            .filter(file -> file.getHost() == null || file.getHost().equals(host))
            .filter(StatusCommand::isOutdated)
            .map(file -> Key.target(file.getHost(), file.getPath()))
            .toList();
    Map<String, FileState> fresh = new HashMap<>();
    if (!outdated.isEmpty()) {
      Revalidations.ask(kafka, outdated, deadline).forEach(file -> fresh.put(file.getPath(), file));
    }
    return targets.stream().map(file -> fresh.getOrDefault(file.getPath(), file)).toList();
  }

  private static boolean isOutdated(FileState file) {
    Verdict verdict = file.getVerdict();
    if (verdict == null) {
      return false;
    }
    try {
      return Files.getLastModifiedTime(Path.of(file.getPath()))
          .toInstant()
          .isAfter(verdict.getCheckedAt());
    } catch (IOException e) {
      return !verdict.getMissing();
    }
  }

  private int report(JobView view, List<FileState> targets, boolean running) throws IOException {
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
