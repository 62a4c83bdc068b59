package dev.chunkwatch.streams.detector.excluded;

import dev.chunkwatch.avro.Excluded;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import java.util.Map;
import java.util.Objects;

/**
 * Part of a job was left out of capture on purpose. The alert is only info, but keeps the gate from
 * passing. A task has one for each exclusion, however often it is submitted.
 */
public final class ExcludedDetector implements Detector {
  /** By the alert's slot, which begins with the task. */
  private static final PrivateTable<LatestUse> OPEN =
      new PrivateTable<>("exclusion", LatestUse.class);

  record LatestUse(Writer run) {}

  @Override
  public AlertKind kind() {
    return AlertKind.EXCLUDED;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    reactions.of(Key.Kind.JOB).onEvent(Excluded.class, ExcludedDetector::report);
    reactions.of(Key.Kind.JOB).onEvent(RunEnd.class, ExcludedDetector::endRun);
  }

  private static void report(DetectorContext context, WriterEvent<Excluded> event) {
    Writer run = TrackedJob.runOf(context, event.writer());
    String pattern = event.body().getPattern();
    boolean folder = event.body().getFolder();
    String slot = taskOf(run) + pattern;
    boolean fires = context.rows().get(OPEN, slot) != null;
    context.rows().put(OPEN, slot, new LatestUse(run));
    if (!fires) {
      AlertDraft draft =
          AlertDraft.of(Severity.INFO)
              .about(event.writer())
              .summary(
                  "The job %s %s, which the site excludes from capture, so that output was not checked."
                      .formatted(folder ? "wrote in" : "ran", pattern))
              .advice(
                  "Check that output with `chunkwatch verify`."
                      + (folder
                          ? ""
                          : " If the program writes no arrays, name it in CHUNKWATCH_HARMLESS."))
              .evidence(folder ? "folder" : "program", pattern);
      context.alerts().raise(slot, event.writer().getId(), draft);
    }
  }

  /** Resolves once the same program has succeeded without the exclusion, in a later attempt. */
  private static void endRun(DetectorContext context, WriterEvent<RunEnd> event) {
    Writer run = event.writer();
    if (!Integer.valueOf(0).equals(event.body().getStatus())) {
      return;
    }
    for (Map.Entry<String, LatestUse> open : context.rows().all(OPEN, taskOf(run)).entrySet()) {
      Writer earlier = open.getValue().run();
      boolean sameAttempt =
          earlier.getSubmission().equals(run.getSubmission())
              && earlier.getAttempt() == run.getAttempt();
      if (!sameAttempt
          && earlier.getProgram().equals(run.getProgram())
          && context.rows().get(TrackedJob.RUNS, earlier.getRun()) == null) {
        context
            .alerts()
            .resolve(open.getKey(), "A later attempt has succeeded without this exclusion.");
        context.rows().remove(OPEN, open.getKey());
      }
    }
  }

  private static String taskOf(Writer writer) {
    return "task " + Objects.requireNonNullElse(writer.getTask(), "") + "\n";
  }
}
