package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Unwatched;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.Job;
import java.util.Map;
import java.util.Objects;

/**
 * Part of a job ran out of sight, which is a {@link CaptureGap} too: one alert for each cause,
 * however many ranks report it.
 *
 * <p>Nobody knows what that part wrote, so the next step of the same script mends nothing. It
 * resolves once the task has been submitted anew and the same program has succeeded in full view.
 */
public final class Escapes implements Rule {
  /** By the alert's slot, which begins with the task. */
  private static final Table<Escape> OPEN = new Table<>("escape", Escape.class);

  /** It happened first in that run, and has been reported so often. */
  record Escape(Writer run, long count) {}

  @Override
  public void register(Reactions reactions) {
    reactions.of(Key.Kind.JOB).onEvent(Unwatched.class, Escapes::report);
    reactions.of(Key.Kind.JOB).onEvent(RunEnd.class, Escapes::endRun);
  }

  private static void report(Step step, Act<Unwatched> act) {
    String cause = act.body().getCause();
    Writer run = runOf(step, act.writer());
    String slot = slot(run, cause);
    Escape before = step.rows().get(OPEN, slot);
    long count = before == null ? 1 : before.count() + 1;
    step.rows().put(OPEN, slot, new Escape(before == null ? run : before.run(), count));
    // Subscribers hear of every change, so the figure is renewed only when it has doubled.
    if (Long.bitCount(count) == 1) {
      Notice notice =
          Notice.of(Severity.WARNING)
              .about(act.writer())
              .summary(
                  "Part of the job went unwatched, because %s; a fault may have gone unseen."
                      .formatted(cause))
              .advice(act.body().getAdvice())
              .evidence("count", count)
              .evidence("cause", cause);
      step.alerts().raise(CaptureGap.KIND, slot, act.writer().getId(), notice);
    }
  }

  /** For an escape that another rule has found, and calls by this name. */
  static void raise(Step step, Writer run, String name, Notice notice) {
    step.rows().put(OPEN, slot(run, name), new Escape(run, 1));
    step.alerts().raise(CaptureGap.KIND, slot(run, name), run.getId(), notice);
  }

  static void resolve(Step step, Writer run, String name) {
    resolve(step, slot(run, name));
  }

  private static void resolve(Step step, String slot) {
    step.alerts().resolve(CaptureGap.KIND, slot);
    step.rows().remove(OPEN, slot);
  }

  /** Whether anything has escaped from the submission that a run belongs to. */
  static boolean happenedAround(Step step, Writer run) {
    return !step.rows().all(OPEN, slot(run, "")).isEmpty();
  }

  /** The {@code run} itself, of which a writer on another host is only a branch. */
  static Writer runOf(Step step, Writer writer) {
    Job.Run run = step.rows().get(Job.RUNS, writer.getRun());
    return run == null ? writer : run.writer();
  }

  private static void endRun(Step step, Act<RunEnd> act) {
    Writer run = act.writer();
    Map<String, Escape> open = step.rows().all(OPEN, taskOf(run));
    if (open.isEmpty()
        || !Integer.valueOf(0).equals(act.body().getStatus())
        || happenedAround(step, run)
        || CaptureGap.happenedIn(step, run)) {
      return;
    }
    var authors = CaptureGap.authors(step);
    open.forEach(
        (slot, escape) -> {
          String earlier = escape.run().getRun();
          if (escape.run().getProgram().equals(run.getProgram())
              && step.rows().get(Job.RUNS, earlier) == null
              && !authors.contains(earlier)) {
            resolve(step, slot);
          }
        });
  }

  private static String taskOf(Writer writer) {
    return "task " + Objects.requireNonNullElse(writer.getTask(), "") + "\n";
  }

  private static String slot(Writer writer, String name) {
    return "%s%s\n%d\n%s"
        .formatted(taskOf(writer), writer.getSubmission(), writer.getAttempt(), name);
  }
}
