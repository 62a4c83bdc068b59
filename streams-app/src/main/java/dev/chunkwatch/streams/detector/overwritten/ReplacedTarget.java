package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Replacing;
import dev.chunkwatch.streams.projection.content.Overwriter;
import dev.chunkwatch.streams.projection.file.Rollbacks;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A cleanly closed target was emptied and nothing took its place, or another job replaced it. Every
 * rerun empties its output first, so the decision waits for the verdict on what came after.
 */
final class ReplacedTarget {
  private static final String TIMER = "overwritten";

  static final String REPLACED = "replaced";
  private static final String EMPTIED = "emptied";

  /** A library's open follows its truncation at once, unless it has failed. */
  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  private static final PrivateTable<Loss> LOSS = new PrivateTable<>("replaced", Loss.class);

  /**
   * What was there, and who replaced it.
   *
   * @param job the job that had written it; null if it was never watched
   * @param bytes how large it was, as far as is known
   */
  record Loss(
      String id,
      Writer by,
      String when,
      long clock,
      @Nullable String job,
      long bytes,
      boolean inPlace) {

    @Nullable String user() {
      return job == null || JobId.parse(job).isBare() ? null : JobId.parse(job).user();
    }

    @Nullable String jobName() {
      return job == null ? null : JobId.parse(job).name();
    }
  }

  private ReplacedTarget() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Replacing.class, (context, replacing) -> replace(context, replacing.event()));
    target.onTimer(TIMER, ReplacedTarget::checkEarly);
    target.on(Signal.Reviewed.class, (context, reviewed) -> check(context, reviewed.verdict()));
  }

  private static void replace(DetectorContext context, WriterEvent<?> event) {
    TrackedTarget old = TrackedTarget.of(context);
    boolean truncated = event.body() instanceof Truncate;
    boolean finished = old.closed() && old.writers() == 0 && old.lastWriter() != null;
    // A store is emptied by deleting it; a file that is deleted was meant to go.
    boolean inPlace =
        old.family() == Family.ZARR
            || (!old.isGoneFor(event.writer()) && !(event.body() instanceof RenameFrom));
    if (finished || (truncated && old.changes() == 0)) {
      String job = old.lastWriter() == null ? null : JobId.text(old.lastWriter());
      long bytes = bytesOf(old);
      context
          .rows()
          .put(
              LOSS,
              new Loss(
                  event.id(),
                  event.writer(),
                  event.timeOfDay().toString(),
                  context.now(),
                  job,
                  bytes,
                  inPlace));
    }
    if (truncated) {
      context.wakeIn(TIMER, TIMEOUT);
    }
  }

  private static void checkEarly(DetectorContext context) {
    Loss loss = context.rows().get(LOSS);
    TrackedTarget target = TrackedTarget.of(context);
    if (loss != null
        && target.writers() == 0
        && target.bytesWritten() == 0
        && context.hasPassed(TIMEOUT, loss.clock(), TIMER)) {
      context.requestCheck();
    }
  }

  /** Whether this verdict shows that no array took the place of a finished target. */
  static boolean isEmptied(DetectorContext context, Verdict verdict) {
    Loss loss = context.rows().get(LOSS);
    if (loss == null) {
      return verdict.getArrays() == 0 && context.alerts().isFiring(EMPTIED);
    }
    long bytes = bytesOf(TrackedTarget.of(context));
    // A file of attributes alone has no arrays either, so it must also have shrunk.
    return loss.inPlace()
        && (bytes == 0 || bytes < loss.bytes())
        && verdict.getArrays() == 0
        && Verdicts.outcomeBesideGaps(verdict) != Outcome.UNVERIFIED;
  }

  private static long bytesOf(TrackedTarget target) {
    return target.family() == Family.ZARR ? target.bytesWritten() : target.extent();
  }

  private static void check(DetectorContext context, Verdict verdict) {
    if (verdict.getArrays() > 0) {
      context.alerts().resolve(EMPTIED, "The target holds arrays again.");
    }
    Loss loss = context.rows().get(LOSS);
    if (loss == null || verdict.getMissing() || Rollbacks.isDue(context)) {
      return;
    }
    boolean emptied = isEmptied(context, verdict);
    context.rows().remove(LOSS);
    if (emptied) {
      String advice =
          bytesOf(TrackedTarget.of(context)) == 0
              ? "Restore it from a backup or write it again; opening with 'w' empties a file even when the open then fails on another process's lock."
              : "Restore it from a backup or write it again, and open files with 'a', 'r+' or 'x' where 'w' is not meant.";
      raise(
          context,
          EMPTIED,
          loss,
          AlertDraft.of(Severity.CRITICAL)
              .advice(advice)
              .atRisk(loss.bytes() == 0 ? null : loss.bytes())
              .evidence("cause", EMPTIED),
          "emptied",
          ", and nothing took its place");
    } else if (loss.job() != null && !loss.job().equals(JobId.text(loss.by()))) {
      AlertDraft draft =
          AlertDraft.of(Severity.INFO)
              .advice(
                  "Nothing, if that was meant; otherwise give each job an output path of its own.");
      if (!context.alerts().isAnyFiring()) {
        raise(context, REPLACED, loss, draft.evidence("cause", REPLACED), "replaced", "");
      }
    }
  }

  private static void raise(
      DetectorContext context,
      String slot,
      Loss loss,
      AlertDraft draft,
      String verb,
      String outcome) {
    String what =
        loss.job() == null
            ? "This finished target"
            : "What job " + loss.jobName() + " had finished here";
    draft.summary(
        "%s was %s by job %s (%s) at %s%s."
            .formatted(
                what, verb, loss.by().getJob(), WriterName.of(loss.by()), loss.when(), outcome));
    // Each loss is an alert of its own, so the one before it ends here.
    context.alerts().resolve(slot, "It has happened again, which a new alert reports.");
    OverwriteAlerts.raise(
        context,
        new Overwriter(loss.id(), loss.by(), loss.when(), loss.jobName(), loss.user()),
        slot,
        draft);
  }
}
