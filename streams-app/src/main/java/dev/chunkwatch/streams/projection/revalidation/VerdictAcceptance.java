package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShippingDelay;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.UserChecks;
import dev.chunkwatch.streams.projection.file.CopiedTargets;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.AcceptedVerdict.Validity;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides whether a verdict still holds when it arrives, and announces it if it does. */
final class VerdictAcceptance {
  private static final int MAX_TRIES = 3;

  /** A mismatch may be a write whose event is still on its way, so it waits this long for one. */
  private static final Duration CONFIRMATION = Duration.ofSeconds(2);

  /** Where events are slow, damage too may be a rewrite that has not been reported yet. */
  private static final Duration SLOW_CONFIRMATION = Duration.ofSeconds(6);

  private VerdictAcceptance() {}

  /** Accepts the verdict, discards it and demands another check, or goes on waiting. */
  static void decide(ProjectionContext context, TargetChecks checks, CheckStage.Confirming stage) {
    CheckRequest request = stage.request();
    Verdict verdict = stage.verdict();
    boolean stale = request.changes() != TrackedTarget.of(context).changes();
    boolean holds = !stale && !verdict.getChanged();
    if (holds
        && !context.hasPassed(confirmation(context, verdict), stage.since(), Revalidation.TIMER)) {
      return;
    }
    checks.stage = stage.decided();
    if (holds) {
      accept(context, checks, verdict, request);
    } else if ((stale && !checks.isAwaited()) || ++checks.discardedVerdicts < MAX_TRIES) {
      checks.want(CheckDemand.ofRetry(request.whole() && !stale));
    } else {
      accept(context, checks, keptChanging(verdict), request);
    }
  }

  private static Duration confirmation(ProjectionContext context, Verdict verdict) {
    boolean mismatch = verdict.getMismatched() != null;
    if (context.hasSlowEvents() && (mismatch || verdict.getOutcome() == Outcome.DAMAGED)) {
      return SLOW_CONFIRMATION;
    }
    boolean mayBeHeld = TrackedTarget.of(context).writers() > 0;
    Duration held = mayBeHeld ? ShippingDelay.HOLD : Duration.ZERO;
    if (mismatch) {
      return CONFIRMATION.plus(held);
    }
    return verdict.getOutcome() == Outcome.DAMAGED ? held : Duration.ZERO;
  }

  private static void accept(
      ProjectionContext context, TargetChecks checks, Verdict verdict, CheckRequest request) {
    TrackedTarget target = TrackedTarget.of(context);
    Validity validity =
        verdict.getSampled() && !request.whole() ? Validity.PROVISIONAL : Validity.FINAL;
    checks.discardedVerdicts = 0;
    if (Readers.retriesWriter(context, checks, verdict, request)) {
      return;
    }
    checks.asks.removeAll(request.asks());
    request.asks().forEach(checks.askers::remove);
    if (!Readers.admit(context, checks, verdict, request)) {
      return;
    }
    List<String> answers =
        Stream.concat(request.awaitedAsks().stream(), checks.takeRefusals().stream()).toList();
    checks.last =
        new AcceptedVerdict(verdict, target.changes(), answers, validity, request.reader());
    context
        .alertNotes()
        .showVerdictsOnlyTo(
            Stream.of(Readers.ofLastVerdict(context), target.owner())
                .filter(Objects::nonNull)
                .distinct()
                .toList());
    StampChecks.noteVerdict(context, verdict);
    if (target.removed()) {
      return;
    }
    context.alertNotes().showVerdict(verdict);
    announce(context, new Signal.Verified(verdict), verdict);
    // Another task that finishes a store repairs nothing: the failed one's chunks are just absent.
    boolean whole = target.family() != Family.ZARR || verdict.getAbsent() == null;
    boolean rewrittenOutside = OutsideRepairs.isRewritten(context, verdict);
    if ((checks.repair.rewritten() || rewrittenOutside) && whole && Verdicts.isSound(verdict)) {
      announce(context, new Signal.Repaired(), verdict);
    }
    tellJob(context, verdict);
    Writer owner = target.lastWriter();
    if (owner != null && !Readers.lastWasOwners(context) && showsDamage(verdict)) {
      UserChecks.ask(context, owner);
    }
  }

  private static boolean showsDamage(Verdict verdict) {
    return verdict.getUndecodable() != null || verdict.getMismatched() != null;
  }

  /** Attaches the verdict to the alerts that the signals raise, too. */
  private static void announce(ProjectionContext context, Signal signal, Verdict verdict) {
    context.signal(signal);
    context.signal(new Signal.Reviewed(verdict));
    context.alertNotes().showVerdict(verdict);
  }

  private static Verdict keptChanging(Verdict last) {
    String why = "It kept changing while it was checked; check again when its writers have ended.";
    return Verdict.newBuilder()
        .setRequest(last.getRequest())
        .setPath(last.getPath())
        .setFormat(last.getFormat())
        .setOutcome(Outcome.UNVERIFIED)
        .setExplanation(why)
        .setFindings(
            List.of(
                new Finding(FindingKind.CHANGED.word(), Outcome.UNVERIFIED, null, null, null, why)))
        .setCheckedAt(last.getCheckedAt())
        .build();
  }

  /** Tells the last writer's job the outcome, or with null that the target is gone. */
  static void tellJob(ProjectionContext context, @Nullable Verdict verdict) {
    TrackedTarget target = TrackedTarget.of(context);
    if (target.lastWriter() != null) {
      context.tell(
          Key.job(JobId.text(target.lastWriter())),
          new Checked(
              context.key().toString(),
              verdict == null ? null : verdict.getOutcome(),
              verdict == null || CopiedTargets.isCopy(context) ? null : verdict.getFingerprint()));
    }
  }
}
