package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.RecordedVerdicts;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Tells whether a job's output can be used. */
@Command(
    name = "status",
    description = "Gives a verdict on each target that a job wrote and left in place.",
    sortOptions = false,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:every run succeeded, all of it was watched, and every target is intact now",
      "1:a run failed, a target is incomplete or damaged, --expect is unmet, or a critical alert fires",
      "2:wrong usage, no such job, or Chunkwatch itself could not do its work",
      "3:nothing is known to be wrong, but something is unseen, unverified or still at work"
    })
public final class StatusCommand implements Callable<Integer> {
  /** How long the monitor may take to confirm what it knows, if we are not to wait. */
  private static final Duration A_MOMENT = Duration.ofSeconds(20);

  @Option(names = "--job", paramLabel = "NAME", required = true, description = "The job's name.")
  private String job;

  @Mixin private JobOptions choice = new JobOptions();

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

  @Option(
      names = "--expect",
      paramLabel = "GLOB=N",
      converter = ExpectOption.class,
      description = "N files or stores must match GLOB, as seen from here. Repeatable.")
  private List<Expectation> expectations = new ArrayList<>();

  @Option(names = "--allow-empty", description = "Let a job pass that left no target.")
  private boolean allowEmpty;

  @Option(names = "--allow-failed", description = "Judge the data alone, even if a run failed.")
  private boolean allowFailed;

  @Option(
      names = "--tasks-to-resubmit",
      description = "Print only those tasks of an array, as sbatch --array takes them.")
  private boolean listOnly;

  @Option(names = "--json", description = "Print a line of JSON per target.")
  private boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (listOnly && json) {
      throw new Refusal("--tasks-to-resubmit prints no JSON; leave out one of the two");
    }

    JobLookup lookup = choice.lookup(job);
    try (Connection kafka = Connection.open();
        JobView view = new JobView(kafka, lookup)) {
      Duration limit = waiting ? timeout : Collections.min(List.of(timeout, A_MOMENT));
      Instant deadline = MonotonicClock.after(limit);
      int ownRuns = lookup.isAskedByARun() ? 1 : 0;
      ArrayCompletion arrayEnd = new ArrayCompletion(view, !expectations.isEmpty());
      if (!waiting && view.activeRuns() <= ownRuns && arrayEnd.hasComeEarly()) {
        view.endArrays(deadline);
      }
      JobWaiter settling = new JobWaiter(view, arrayEnd, ownRuns, deadline);
      Optional<String> pending = waiting ? settling.await() : settling.confirm();
      Set<String> unwatched = view.isMeantAsCallers() ? UnwatchedRuns.reasons(job) : Set.of();
      if (view.choose().isEmpty() && pending.isEmpty() && unwatched.isEmpty()) {
        throw new Refusal(
            "no job named '" + job + "' is known; chunkwatch run prints each job's name");
      }
      view.stranger()
          .map(user -> Terminal.escape("This is the job of " + user + "."))
          .ifPresent(Terminal.standardError()::line);
      List<FileState> targets = JobOutput.of(view);
      List<FileCount> counts = new ArrayList<>();
      for (Expectation files : expectations) {
        counts.add(FileCount.onDisk(files));
      }
      boolean running = view.activeRuns() > ownRuns;
      boolean requeued = !running && arrayEnd.mayBeRequeued();
      JobReport report =
          new JobReport(
              view,
              targets,
              counts,
              running,
              requeued,
              new JobReport.Allowed(allowEmpty, allowFailed));
      Gate gate = report.gate();
      for (String why : unwatched) {
        gate.doubt(
            "A run of the job's latest attempt was not watched, so its output is unknown: "
                + why
                + ".");
      }
      print(targets, report);
      if (pending.isPresent()) {
        gate.doubt();
        Terminal.say(
            "still waiting after %s for %s".formatted(Units.duration(limit), pending.get()));
      }
      return gate.exitStatus();
    }
  }

  private void print(List<FileState> targets, JobReport report) throws IOException {
    if (listOnly) {
      TaskReview tasks = report.tasks();
      tasks.doubts().forEach(Terminal::say);
      if (report.isRequeued()) {
        Terminal.say("the scheduler still has tasks of this job queued, so none is listed");
      } else if (!tasks.toResubmit().isEmpty()) {
        Terminal.standardOutput().line(tasks.toResubmit());
      }
    } else {
      RecordedVerdicts.print(targets, json);
      report.print(json ? Terminal.standardError() : Terminal.standardOutput());
    }
  }
}
