package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.RecordedVerdicts;
import dev.chunkwatch.queries.status.JobLookup;
import dev.chunkwatch.queries.status.JobStatus;
import dev.chunkwatch.queries.status.StatusQuestion;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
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
  @Option(
      names = "--job",
      paramLabel = "NAME",
      required = true,
      description = "The job's name, or the scheduler's id for it.")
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

  @Option(names = "--allow-gaps", description = "Let arrays pass with parts that hold no data.")
  private boolean allowGaps;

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

    var allowed = new JobStatus.Allowed(allowEmpty, allowFailed, allowGaps);
    try (Connection kafka = Connection.open()) {
      JobLookup lookup = choice.lookup(kafka.records(), job);
      var question = new StatusQuestion(lookup, waiting, timeout, expectations, allowed);
      StatusQuestion.StatusAnswer answer = question.ask(kafka.records(), new LocalHost());
      answer
          .otherOwner()
          .map(user -> Terminal.escape("This is the job of " + user + "."))
          .ifPresent(Terminal.standardError()::line);
      if (listOnly) {
        printTasks(answer.status());
      } else {
        print(answer.status());
      }
      answer.timedOut().ifPresent(Terminal::say);
      return answer.status().gate().outcome().exitStatus();
    }
  }

  private static void printTasks(JobStatus status) {
    status.tasks().doubts().forEach(Terminal::say);
    if (status.isRequeued()) {
      Terminal.say("the scheduler still has tasks of this job queued, so none is listed");
    } else if (!status.tasks().toResubmit().isEmpty()) {
      Terminal.standardOutput().line(status.tasks().toResubmit());
    }
  }

  /** The tasks come last, so that they are still on the screen after a long report. */
  private void print(JobStatus status) throws IOException {
    RecordedVerdicts.print(status.targets(), json);
    Terminal out = json ? Terminal.standardError() : Terminal.standardOutput();
    status.gate().notes().forEach(note -> out.line(Terminal.escape(note)));
    if (!status.gate().firing().isEmpty()) {
      out.line("");
      new AlertPrinter(out).printGrouped(status.gate().firing());
    }
    if (!status.isRequeued()) {
      status.tasks().describe().forEach(line -> out.line(Terminal.escape(line)));
    }
  }
}
