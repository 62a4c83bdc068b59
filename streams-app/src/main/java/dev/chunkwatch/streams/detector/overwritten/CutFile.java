package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.RunOver;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.content.FileCuts;
import dev.chunkwatch.streams.projection.content.Overwriter;
import dev.chunkwatch.streams.projection.file.EndedRuns;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;

/**
 * A later writer cut off what a killed writer had left. A run that resumes the work writes as much
 * again, so the alert waits until that run has ended.
 */
final class CutFile {
  private static final String SLOT = "cut";

  private CutFile() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Reviewed.class, (context, reviewed) -> check(context, reviewed.verdict()));
    target.on(RunOver.class, (context, over) -> checkAgain(context));
  }

  private static void checkAgain(DetectorContext context) {
    Verdict verdict = FileCuts.isCut(context) ? Revalidation.current(context) : null;
    if (verdict != null && TrackedTarget.of(context).exists()) {
      check(context, verdict);
      context.alerts().showVerdict(verdict);
    }
  }

  private static void check(DetectorContext context, Verdict verdict) {
    Inventory found = verdict.getInventory();
    if (found == null) {
      return;
    }
    FileCuts.Cut cut = FileCuts.unrepaired(context, found.getFileBytes());
    if (cut == null && Verdicts.isSound(verdict)) {
      context.alerts().resolve(SLOT, "The file holds as much again, and is intact.");
    } else if (cut != null && EndedRuns.includes(context, cut.by().writer())) {
      raise(context, cut.by(), cut.left(), found.getFileBytes());
    }
  }

  private static void raise(DetectorContext context, Overwriter culprit, long left, long bytes) {
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .summary(
                "%s opened for writing a file that a killed writer had left, and at %s cut off %s of its %s."
                    .formatted(
                        culprit, culprit.when(), Units.bytes(left - bytes), Units.bytes(left)))
            .advice(
                "Write the file again, or salvage an earlier copy of it; salvage a killed writer's"
                    + " file before anything opens it with 'a' or 'r+'.")
            .atRisk(left - bytes)
            .evidence("cause", "cut")
            .evidence("lost_bytes", left - bytes);
    OverwriteAlerts.raise(context, culprit, SLOT, draft);
  }
}
