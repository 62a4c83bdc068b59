package dev.chunkwatch.streams.detector.incompleteoutput;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Glob;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal.Idle;
import dev.chunkwatch.streams.projection.Signal.NewAttempt;
import dev.chunkwatch.streams.projection.Signal.Wrote;
import dev.chunkwatch.streams.projection.job.ExpectedFiles;
import dev.chunkwatch.streams.projection.job.TaskAttempts;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import dev.chunkwatch.streams.projection.job.TrackedJob.Expected;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.util.List;
import java.util.Objects;

/**
 * A job ended without the files that {@code --expect} named. They are counted on disk, and not in
 * the log: a rerun rightly skips what an earlier attempt has made.
 */
public final class MissingFiles implements Rule {
  private static final String KIND = FailedWriters.KIND;
  private static final String TIMER = "census";
  private static final int MAX_NAMED = 100;

  private static final Table<Last> LAST = new Table<>("last-run", Last.class);

  /** By glob. */
  private static final Table<Found> FOUND = new Table<>("census", Found.class);

  /** By path: the verdict of an expected file that is not in order. */
  private static final Table<Outcome> BAD = new Table<>("bad-output", Outcome.class);

  /** The run that ended last, and whether its census is still to be asked for. */
  record Last(Writer run, long endedAt, boolean due) {}

  record Found(long count, List<String> gaps) {}

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    job.on(NewAttempt.class, (step, attempt) -> withdraw(step, attempt.run(), attempt.start()));
    job.onEvent(RunStart.class, (step, act) -> expect(step, act.writer(), act.body()));
    job.on(Wrote.class, (step, wrote) -> progress(step, wrote.target().path()));
    job.on(Checked.class, MissingFiles::checked);
    job.on(Idle.class, (step, idle) -> idle(step, idle.run()));
    job.on(Settle.class, (step, settle) -> count(step, settle.getWhole() || settle.getOver()));
    job.onTimer(TIMER, step -> count(step, false));
    job.on(Census.class, MissingFiles::counted);
  }

  /**
   * A new attempt is held to what it names itself. A task that names nothing may be a repair by
   * hand, so what the whole array was to leave still stands.
   */
  private static void withdraw(RuleContext step, Writer run, RunStart start) {
    List<String> named = start.getExpectations().stream().map(Expectation::getGlob).toList();
    for (String glob : ExpectedFiles.globs(step)) {
      String task = Objects.requireNonNull(ExpectedFiles.of(step, glob)).task;
      boolean replaced = task == null ? !named.isEmpty() : task.equals(TaskAttempts.indexOf(run));
      if (replaced && !named.contains(glob)) {
        ExpectedFiles.remove(step, glob);
        step.alerts().resolve(KIND, glob);
      }
    }
  }

  private static void expect(RuleContext step, Writer run, RunStart start) {
    if (run.getTask() == null && TrackedJob.of(step).activeRuns == 0) {
      // What an earlier step left as expected, a later one may merge and delete.
      ExpectedFiles.globs(step).stream()
          .filter(glob -> !step.alerts().isFiring(KIND, glob))
          .forEach(glob -> ExpectedFiles.remove(step, glob));
    }
    step.rows().clear(FOUND);
    for (Expectation files : start.getExpectations()) {
      if (ExpectedFiles.of(step, files.getGlob()) == null) {
        ExpectedFiles.add(step, files.getGlob(), begin(step, run, files.getGlob()));
      }
      Expected known = ExpectedFiles.edit(step, files.getGlob());
      known.count = files.getCount();
      known.task = TaskAttempts.indexOf(run).equals(known.task) ? known.task : null;
    }
  }

  private static Expected begin(RuleContext step, Writer run, String glob) {
    Expected files = new Expected();
    files.task = TaskAttempts.indexOf(run);
    // Each of a thousand tasks may have a glob of its own, which at first nothing matches.
    if (run.getTask() == null || step.alerts().attemptOf(run) > 1) {
      files.written =
          step.rows().all(TrackedJob.MEMBERS).entrySet().stream()
              .filter(member -> member.getValue().written())
              .filter(member -> Glob.matches(glob, Key.parse(member.getKey()).path()))
              .count();
    }
    return files;
  }

  private static void progress(RuleContext step, String path) {
    for (String glob : ExpectedFiles.globs(step)) {
      if (Glob.matches(glob, path)) {
        ExpectedFiles.edit(step, glob).written++;
      }
    }
  }

  private static void checked(RuleContext step, Checked checked) {
    String path = Key.parse(checked.getTarget()).path();
    Outcome outcome = checked.getOutcome();
    step.rows().remove(BAD, path);
    if (ExpectedFiles.globs(step).stream().anyMatch(glob -> Glob.matches(glob, path))) {
      if (outcome == Outcome.INCOMPLETE || outcome == Outcome.DAMAGED) {
        step.rows().put(BAD, path, outcome);
      }
      step.rows().all(FOUND).forEach((glob, found) -> check(step, glob, found));
    }
  }

  private static void idle(RuleContext step, Writer run) {
    if (!ExpectedFiles.isEmpty(step)) {
      step.rows().put(LAST, new Last(run, step.now(), true));
      count(step, false);
    }
  }

  /**
   * Only a user knows when an array of unknown size is over. One whose last task has started must
   * first have been quiet, as that task may have further steps.
   */
  private static void count(RuleContext step, boolean asked) {
    Last last = step.rows().get(LAST);
    TrackedJob job = TrackedJob.of(step);
    if (last == null || job.activeRuns > 0 || job.tasksToCome() > 0) {
      return;
    }
    if (!asked && !(last.due() && job.mayEndWith(last.run()))) {
      return;
    }
    if (asked
        || last.run().getTask() == null
        || step.hasPassed(step.setting(Revalidation.AFTER), last.endedAt(), TIMER)) {
      step.rows().put(LAST, new Last(last.run(), last.endedAt(), false));
      ExpectedFiles.globs(step)
          .forEach(
              glob -> {
                ExpectedFiles.setCounting(step, glob, true);
                step.publish(
                    new EngineOutput.RevalidatorWork(
                        step.key(),
                        new CensusRequest(glob, last.run().getHost()),
                        last.run().getUser()));
              });
    }
  }

  private static void counted(RuleContext step, Census census) {
    Expected files = ExpectedFiles.of(step, census.getGlob());
    if (files == null) {
      return;
    }
    ExpectedFiles.setCounting(step, census.getGlob(), false);
    if (TrackedJob.of(step).activeRuns == 0 && TrackedJob.of(step).tasksToCome() == 0) {
      long count = Objects.requireNonNullElse(census.getCount(), files.written);
      check(
          step,
          census.getGlob(),
          step.rows()
              .put(FOUND, census.getGlob(), new Found(count, List.copyOf(census.getGaps()))));
    }
  }

  private static void check(RuleContext step, String glob, Found found) {
    Expected files = Objects.requireNonNull(ExpectedFiles.of(step, glob));
    Last last = Objects.requireNonNull(step.rows().get(LAST));
    long missing = Math.max(0, files.count - found.count());
    List<String> bad =
        step.rows().all(BAD).keySet().stream().filter(path -> Glob.matches(glob, path)).toList();
    if (missing == 0 && bad.isEmpty()) {
      step.alerts().resolve(KIND, glob);
      return;
    }
    String gaps =
        missing == 0 || found.gaps().isEmpty() ? "" : " (" + AlertPhrases.list(found.gaps()) + ")";
    AlertDraft notice =
        AlertDraft.of(Severity.CRITICAL)
            .about(last.run())
            .partOfIncident(AlertPhrases.JOB_DEATH)
            .summary(
                "Of %s expected at %s, %,d %s missing%s and %,d bad%s."
                    .formatted(
                        Units.count(files.count, "file"),
                        glob,
                        missing,
                        missing == 1 ? "is" : "are",
                        gaps,
                        bad.size(),
                        bad.isEmpty() ? "" : " (" + AlertPhrases.list(bad) + ")"))
            .advice(
                "Run the tasks again that should have made them, before anything reads this output.")
            .evidence("glob", glob)
            .evidence("expected", files.count)
            .evidence("found", found.count())
            .evidence("missing", missing)
            .evidence("missing_names", missing == 0 ? List.of() : found.gaps())
            .evidence("bad", bad.stream().limit(MAX_NAMED).toList())
            .evidence("bad_count", bad.size());
    step.alerts().raise(KIND, glob, last.run().getId(), notice);
  }
}
