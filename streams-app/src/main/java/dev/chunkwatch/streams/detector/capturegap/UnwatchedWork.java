package dev.chunkwatch.streams.detector.capturegap;

import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Unwatched;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import java.util.Map;
import java.util.Objects;

/**
 * Part of a job ran without capture. There is one alert for each cause, however many ranks report
 * it.
 *
 * <p>Nobody knows what that part wrote, so the next step of the same script repairs nothing. It
 * resolves once the task has been submitted anew and the same program has succeeded with full
 * capture.
 */
final class UnwatchedWork {
  /** By the alert's slot, which begins with the task. */
  private static final PrivateTable<Occurrence> OPEN =
      new PrivateTable<>("escape", Occurrence.class);

  /** It happened first in that run, and has been reported so often. */
  record Occurrence(Writer run, long count) {}

  private UnwatchedWork() {}

  static void register(Reactions<DetectorContext> reactions) {
    reactions.of(Key.Kind.JOB).onEvent(Unwatched.class, UnwatchedWork::report);
    reactions.of(Key.Kind.JOB).onEvent(RunEnd.class, UnwatchedWork::endRun);
  }

  private static void report(DetectorContext context, WriterEvent<Unwatched> event) {
    String cause = event.body().getCause();
    Writer run = TrackedJob.runOf(context, event.writer());
    String slot = slot(run, cause);
    Occurrence before = context.rows().get(OPEN, slot);
    long count = before == null ? 1 : before.count() + 1;
    context.rows().put(OPEN, slot, new Occurrence(before == null ? run : before.run(), count));
    // Each update notifies subscribers, so the figure is updated only when it has doubled.
    if (Long.bitCount(count) == 1) {
      AlertDraft draft =
          AlertDraft.of(Severity.WARNING)
              .about(event.writer())
              .summary(
                  "Part of the job went unwatched, because %s; a fault may have gone unseen."
                      .formatted(cause))
              .advice(event.body().getAdvice())
              .occurrence(cause)
              .evidence("count", count)
              .evidence("cause", cause);
      context.alerts().raise(slot, event.writer().getId(), draft);
    }
  }

  /** Raises an alert, with this name in its slot, that resolves by the same rule. */
  public static void raise(DetectorContext context, Writer run, String name, AlertDraft draft) {
    context.rows().put(OPEN, slot(run, name), new Occurrence(run, 1));
    context.alerts().raise(slot(run, name), run.getId(), draft);
  }

  public static void resolve(DetectorContext context, Writer run, String name, String reason) {
    resolve(context, slot(run, name), reason);
  }

  private static void resolve(DetectorContext context, String slot, String reason) {
    context.alerts().resolve(slot, reason);
    context.rows().remove(OPEN, slot);
  }

  /** Whether any part of the submission that a run belongs to went unwatched. */
  static boolean happenedAround(DetectorContext context, Writer run) {
    return !context.rows().all(OPEN, slot(run, "")).isEmpty();
  }

  private static void endRun(DetectorContext context, WriterEvent<RunEnd> event) {
    Writer run = event.writer();
    Map<String, Occurrence> open = context.rows().all(OPEN, taskOf(run));
    if (open.isEmpty()
        || !Integer.valueOf(0).equals(event.body().getStatus())
        || happenedAround(context, run)
        || DroppedEvents.happenedIn(context, run)) {
      return;
    }
    var authors = DroppedEvents.authors(context);
    open.forEach(
        (slot, first) -> {
          String earlier = first.run().getRun();
          if (first.run().getProgram().equals(run.getProgram())
              && context.rows().get(TrackedJob.RUNS, earlier) == null
              && !authors.contains(earlier)) {
            resolve(context, slot, "The task was submitted again, and all of it was watched.");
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
