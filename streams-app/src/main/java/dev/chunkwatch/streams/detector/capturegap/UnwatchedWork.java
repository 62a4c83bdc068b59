package dev.chunkwatch.streams.detector.capturegap;

import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Unwatched;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import java.util.Map;
import java.util.Objects;

/**
 * Part of a job ran out of sight, which is a {@link CaptureGapDetector} too: one alert for each
 * cause, however many ranks report it.
 *
 * <p>Nobody knows what that part wrote, so the next step of the same script mends nothing. It
 * resolves once the task has been submitted anew and the same program has succeeded in full view.
 */
public final class UnwatchedWork implements Rule {
  /** By the alert's slot, which begins with the task. */
  private static final Table<Occurrence> OPEN = new Table<>("escape", Occurrence.class);

  /** It happened first in that run, and has been reported so often. */
  record Occurrence(Writer run, long count) {}

  @Override
  public void register(Reactions reactions) {
    reactions.of(Key.Kind.JOB).onEvent(Unwatched.class, UnwatchedWork::report);
    reactions.of(Key.Kind.JOB).onEvent(RunEnd.class, UnwatchedWork::endRun);
  }

  private static void report(RuleContext step, WriterEvent<Unwatched> act) {
    String cause = act.body().getCause();
    Writer run = runOf(step, act.writer());
    String slot = slot(run, cause);
    Occurrence before = step.rows().get(OPEN, slot);
    long count = before == null ? 1 : before.count() + 1;
    step.rows().put(OPEN, slot, new Occurrence(before == null ? run : before.run(), count));
    // Subscribers hear of every change, so the figure is renewed only when it has doubled.
    if (Long.bitCount(count) == 1) {
      AlertDraft notice =
          AlertDraft.of(Severity.WARNING)
              .about(act.writer())
              .summary(
                  "Part of the job went unwatched, because %s; a fault may have gone unseen."
                      .formatted(cause))
              .advice(act.body().getAdvice())
              .evidence("count", count)
              .evidence("cause", cause);
      step.alerts().raise(CaptureGapDetector.KIND, slot, act.writer().getId(), notice);
    }
  }

  /** For an escape that another rule has found, and calls by this name. */
  public static void raise(RuleContext step, Writer run, String name, AlertDraft notice) {
    step.rows().put(OPEN, slot(run, name), new Occurrence(run, 1));
    step.alerts().raise(CaptureGapDetector.KIND, slot(run, name), run.getId(), notice);
  }

  public static void resolve(RuleContext step, Writer run, String name) {
    resolve(step, slot(run, name));
  }

  private static void resolve(RuleContext step, String slot) {
    step.alerts().resolve(CaptureGapDetector.KIND, slot);
    step.rows().remove(OPEN, slot);
  }

  /** Whether anything has escaped from the submission that a run belongs to. */
  static boolean happenedAround(RuleContext step, Writer run) {
    return !step.rows().all(OPEN, slot(run, "")).isEmpty();
  }

  /** The {@code run} itself, of which a writer on another host is only a branch. */
  public static Writer runOf(RuleContext step, Writer writer) {
    TrackedJob.Run run = step.rows().get(TrackedJob.RUNS, writer.getRun());
    return run == null ? writer : run.writer();
  }

  private static void endRun(RuleContext step, WriterEvent<RunEnd> act) {
    Writer run = act.writer();
    Map<String, Occurrence> open = step.rows().all(OPEN, taskOf(run));
    if (open.isEmpty()
        || !Integer.valueOf(0).equals(act.body().getStatus())
        || happenedAround(step, run)
        || CaptureGapDetector.happenedIn(step, run)) {
      return;
    }
    var authors = CaptureGapDetector.authors(step);
    open.forEach(
        (slot, escape) -> {
          String earlier = escape.run().getRun();
          if (escape.run().getProgram().equals(run.getProgram())
              && step.rows().get(TrackedJob.RUNS, earlier) == null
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
