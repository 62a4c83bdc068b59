package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.projection.content.Overwriter;
import dev.chunkwatch.streams.projection.file.WriterName;

/** Raises this package's alerts, each with the same evidence about who destroyed the data. */
final class OverwriteAlerts {
  private OverwriteAlerts() {}

  /** An alert about a loss resolves the one that says only that another job replaced the target. */
  static void raise(DetectorContext context, Overwriter by, String slot, AlertDraft draft) {
    if (!slot.equals(ReplacedTarget.REPLACED)) {
      context.alerts().resolve(ReplacedTarget.REPLACED, "Another alert reports what was lost.");
      FormerOwner.suspectLoss(context);
    }
    draft
        .about(by.writer())
        .occurrence(by.id())
        .evidence("who", WriterName.of(by.writer()).evidence())
        .evidence("when", by.when())
        .evidence("program", by.writer().getProgram())
        .evidence("previous_job", by.previousJob())
        .evidence("previous_user", by.previousUser());
    context.alerts().raise(slot, by.id(), draft);
  }
}
