package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.projection.file.ClosedLengths;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.rename.UnwatchedRenames;
import java.time.Duration;

/** Sends a target's digests to a revalidator, and then the request to check it. */
final class CheckSender {
  private CheckSender() {}

  /** Starts a check, unless one is under way that meets the demand. That one is continued. */
  static void request(ProjectionContext context, TargetChecks checks, boolean background) {
    TrackedTarget target = TrackedTarget.of(context);
    CheckRequest open = checks.stage.request();
    if (open == null
        || checks.demand.again()
        || open.background() != background
        || (checks.demand.whole() && !open.whole())
        || (open.changes() != target.changes() && target.writers() == 0)) {
      String id = context.offset() + "." + (background ? "rest" : checks.requests++);
      boolean whole = checks.demand.whole() || background;
      OnBehalf reader = Readers.next(context, checks);
      checks.stage =
          checks.stage.start(
              new CheckRequest(
                  id,
                  target.changes(),
                  whole,
                  Readers.asksOf(context, checks, reader),
                  background,
                  reader));
      checks.demand = checks.demand.requested();
      StampChecks.cancel(context);
      if (checks.settling) {
        WaitingSettles.cover(context);
      }
    }
    if (checks.stage instanceof CheckStage.Sending sending) {
      checks.stage = send(context, sending, checks.isAwaited());
    }
  }

  private static CheckStage send(
      ProjectionContext context, CheckStage.Sending stage, boolean asked) {
    TrackedTarget target = TrackedTarget.of(context);
    long pages = 0;
    if (target.writers() == 0 && WriteDigests.areComplete(context)) {
      WriteDigests.Pages part = WriteDigests.pages(context, stage.nextPage());
      part.pages().forEach(page -> OnBehalf.ask(context, page, stage.request().reader()));
      pages = stage.pages() + part.pages().size();
      if (part.next() != null) {
        context.wakeIn(Revalidation.TIMER, Duration.ZERO);
        return stage.pagesSent(part.next(), pages);
      }
    }
    CheckRequest request = stage.request();
    Writer writer = target.lastWriter();
    OnBehalf.ask(
        context,
        new RevalidationRequest(
            request.id(),
            request.whole() ? null : context.setting(Revalidation.FULL_BELOW),
            pages,
            asked || writer == null ? null : JobId.text(writer),
            ClosedLengths.closedLength(context),
            request.background(),
            Readers.isOwners(context, request.reader()) ? UnwatchedRenames.identity(context) : null,
            Provenances.current(context),
            ArrayHistories.current(context)),
        request.reader());
    return stage.sent();
  }
}
