package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Glob;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the files that {@code --expect} says a job will leave, and asks for a census of them when
 * the job has ended. Each task may name its own, so each glob has a row.
 */
public final class ExpectedFiles implements Projection {
  private static final String TIMER = "census";

  /** How much of them a job's state shows. */
  private static final int SHOWN_BYTES = 4096;

  /** By glob. */
  private static final Table<Expected> EXPECTED = new Table<>("expected", Expected.class);

  private static final Table<LastRun> LAST = new Table<>("last-run", LastRun.class);

  /** The files of one glob. */
  public static final class Expected {
    private long count;
    private long written;

    /** The task that named them, as {@link TaskAttempts#indexOf} has it; null once several have. */
    private @Nullable String task;

    /** Whether a census has been requested. The job has not settled until it is answered. */
    private boolean counting;

    public long count() {
      return count;
    }

    public long written() {
      return written;
    }
  }

  /** The run that ended last, and whether its census is still to be requested. */
  record LastRun(Writer run, long endedAt, boolean due) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.on(EngineSignal.Begin.class, (context, begin) -> migrate(context));
    job.on(
        Signal.NewAttempt.class,
        (context, attempt) -> withdraw(context, attempt.run(), attempt.start()));
    job.onEvent(RunStart.class, (context, event) -> expect(context, event.writer(), event.body()));
    job.on(Signal.Wrote.class, (context, wrote) -> countWritten(context, wrote.target().path()));
    job.on(Signal.Idle.class, (context, idle) -> idle(context, idle.run()));
    job.on(
        Settle.class, (context, settle) -> count(context, settle.getWhole() || settle.getOver()));
    job.onTimer(TIMER, context -> count(context, false));
    job.on(Census.class, ExpectedFiles::counted);
  }

  /** The run whose end led to the latest census. */
  public static Writer lastRun(RuleContext context) {
    return Objects.requireNonNull(context.rows().get(LAST)).run();
  }

  public static Set<String> globs(RuleContext context) {
    return isEmpty(context) ? Set.of() : context.rows().all(EXPECTED).keySet();
  }

  private static boolean isEmpty(RuleContext context) {
    return TrackedJob.of(context).expectations == 0;
  }

  public static @Nullable Expected of(RuleContext context, String glob) {
    return isEmpty(context) ? null : context.rows().get(EXPECTED, glob);
  }

  /** To change one that is there. */
  private static Expected edit(ProjectionContext context, String glob) {
    return context.rows().put(EXPECTED, glob, Objects.requireNonNull(of(context, glob)));
  }

  private static void add(ProjectionContext context, String glob, Expected files) {
    context.rows().put(EXPECTED, glob, files);
    TrackedJob job = TrackedJob.edit(context);
    job.expectations++;
    job.censuses += files.counting ? 1 : 0;
  }

  private static void remove(ProjectionContext context, String glob) {
    setCounting(context, glob, false);
    context.rows().remove(EXPECTED, glob);
    TrackedJob.edit(context).expectations--;
  }

  /** Notes that a census has been requested, or answered. */
  private static void setCounting(ProjectionContext context, String glob, boolean counting) {
    Expected files = edit(context, glob);
    TrackedJob.edit(context).censuses += (counting ? 1 : 0) - (files.counting ? 1 : 0);
    files.counting = counting;
  }

  static boolean isCounting(ProjectionContext context) {
    return TrackedJob.of(context).censuses > 0;
  }

  /** How many files the job has written, for its first few globs. */
  static List<Progress> progress(RuleContext context) {
    if (isEmpty(context)) {
      return List.of();
    }
    return context.rows().part(EXPECTED, "", "", SHOWN_BYTES).rows().entrySet().stream()
        .map(row -> new Progress(row.getKey(), row.getValue().count, row.getValue().written))
        .toList();
  }

  /**
   * A new attempt is held to what it names itself. A task that names nothing may be a repair by
   * hand, so what the whole array was to leave still stands.
   */
  private static void withdraw(ProjectionContext context, Writer run, RunStart start) {
    List<String> named = start.getExpectations().stream().map(Expectation::getGlob).toList();
    for (String glob : globs(context)) {
      String task = Objects.requireNonNull(of(context, glob)).task;
      boolean replaced = task == null ? !named.isEmpty() : task.equals(TaskAttempts.indexOf(run));
      if (replaced && !named.contains(glob)) {
        remove(context, glob);
        context.signal(new Signal.ExpectationWithdrawn(glob));
      }
    }
  }

  private static void expect(ProjectionContext context, Writer run, RunStart start) {
    if (run.getTask() == null && TrackedJob.of(context).activeRuns == 0) {
      // What an earlier step left as expected, a later one may merge and delete.
      globs(context).stream()
          .filter(glob -> !context.alerts().holds(AlertKind.INCOMPLETE_OUTPUT, glob))
          .forEach(glob -> remove(context, glob));
    }
    for (Expectation files : start.getExpectations()) {
      if (of(context, files.getGlob()) == null) {
        add(context, files.getGlob(), begin(context, run, files.getGlob()));
      }
      Expected known = edit(context, files.getGlob());
      known.count = files.getCount();
      known.task = TaskAttempts.indexOf(run).equals(known.task) ? known.task : null;
    }
  }

  private static Expected begin(ProjectionContext context, Writer run, String glob) {
    Expected files = new Expected();
    files.task = TaskAttempts.indexOf(run);
    // Each of a thousand tasks may have a glob of its own, which at first nothing matches.
    if (run.getTask() == null || context.alertNotes().attemptOf(run) > 1) {
      files.written =
          context.rows().all(TrackedJob.MEMBERS).entrySet().stream()
              .filter(member -> member.getValue().written())
              .filter(member -> Glob.matches(glob, Key.parse(member.getKey()).path()))
              .count();
    }
    return files;
  }

  private static void countWritten(ProjectionContext context, String path) {
    for (String glob : globs(context)) {
      if (Glob.matches(glob, path)) {
        edit(context, glob).written++;
      }
    }
  }

  private static void idle(ProjectionContext context, Writer run) {
    if (!isEmpty(context)) {
      context.rows().put(LAST, new LastRun(run, context.now(), true));
      count(context, false);
    }
  }

  /**
   * Only a user knows when an array of unknown size is over. One whose last task has started must
   * first have been quiet, as that task may have further steps.
   */
  private static void count(ProjectionContext context, boolean asked) {
    LastRun last = context.rows().get(LAST);
    TrackedJob job = TrackedJob.of(context);
    if (last == null || job.activeRuns > 0 || job.tasksToCome() > 0) {
      return;
    }
    if (!asked && !(last.due() && job.mayEndWith(last.run()))) {
      return;
    }
    if (asked
        || last.run().getTask() == null
        || context.hasPassed(context.setting(Revalidation.AFTER), last.endedAt(), TIMER)) {
      context.rows().put(LAST, new LastRun(last.run(), last.endedAt(), false));
      globs(context)
          .forEach(
              glob -> {
                setCounting(context, glob, true);
                context.askRevalidator(new CensusRequest(glob, last.run().getHost()), last.run());
              });
    }
  }

  private static void counted(ProjectionContext context, Census census) {
    if (of(context, census.getGlob()) != null) {
      setCounting(context, census.getGlob(), false);
    }
  }

  /** Release 0.1.0 kept all globs inside the job's own row. */
  private static void migrate(ProjectionContext context) {
    if (!TrackedJob.of(context).expected.isEmpty()) {
      Map<String, Expected> inside = TrackedJob.edit(context).expected;
      inside.forEach((glob, files) -> add(context, glob, files));
      inside.clear();
    }
  }
}
