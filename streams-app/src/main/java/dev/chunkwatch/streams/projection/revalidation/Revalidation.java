package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rows;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.Signal.Suspicion;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.file.ClosedLengths;
import dev.chunkwatch.streams.projection.file.CopiedTargets;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.rename.UnwatchedRenames;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a target is read again, and accepts a verdict only if it still holds.
 *
 * <p>Reading costs the site, so a target is checked once its writers have finished and it has been
 * quiet or its job has ended. A suspicion or a waiting user spares it that delay. A sampled check
 * is finished in the background, and {@link StampChecks} tell whether an old verdict still holds.
 */
public final class Revalidation implements Rule {
  public static final Setting<Duration> AFTER = Setting.duration("revalidate.after", "30s");
  static final Setting<Long> FULL_BELOW = Setting.bytes("revalidate.full-below", "4GiB");

  private static final String TIMER = "revalidate";
  private static final int MAX_TRIES = 3;

  /** A mismatch may be a write whose event is still on its way, so it waits this long for one. */
  private static final Duration CONFIRMATION = Duration.ofSeconds(2);

  /**
   * Through a record the way is longer, and damage too may be a rewrite that is yet to be heard of.
   */
  private static final Duration RECORDED_CONFIRMATION = Duration.ofSeconds(6);

  private static final Table<Checks> CHECKS = new Table<>("checks", Checks.class);

  /** A request that is out. {@code changes} is the target's count when it was made. */
  record Pending(String id, long changes, boolean whole, List<String> asks, boolean background) {}

  static final class Checks {
    @Nullable Verdict verdict;
    long verdictChanges;
    List<String> answers = List.of();

    /** Whether the target's stamp has changed since the verdict. */
    boolean outdated;

    /** Whether the verdict is on a sample, and the rest is to be checked in the background. */
    boolean partial;

    @Nullable Pending pending;
    long requests;

    /** While the pending request's digest pages are still going out: the next, and those gone. */
    @Nullable String nextPage;

    long pagesSent;

    int voidVerdicts;

    @Nullable Verdict unconfirmed;
    long unconfirmedSince;

    /** Whether to check without waiting for quiet, and whether the whole. */
    boolean urgent;

    boolean whole;

    /** Whether even a current verdict will not do. */
    boolean again;

    final List<String> asks = new ArrayList<>();
    boolean settling;

    /** The offset of the last suspicion, and whether a later session has finished since. */
    long suspectedAt;

    boolean mending;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(AFTER, FULL_BELOW);
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Suspicion.class, (step, suspicion) -> suspect(step));
    target.on(Finished.class, Revalidation::finished);
    target.on(Settle.class, Revalidation::settle);
    target.on(Revalidate.class, Revalidation::ask);
    target.on(Verdict.class, Revalidation::receive);
    target.on(Stamp.class, Revalidation::compareStamp);
    target.on(Signal.Arrived.class, (step, arrived) -> edit(step).mending = true);
    target.follow(CHECKS, (step, id, old) -> inherit(step, old));
    target.on(Gone.class, (step, gone) -> tellJob(step, null));
    target.on(RuleContext.Last.class, (step, last) -> proceed(step));
  }

  /** The verdict on the target as it is now. */
  public static @Nullable Verdict current(RuleContext step) {
    Checks checks = step.rows().get(CHECKS);
    boolean current = checks != null && checks.verdictChanges == TrackedTarget.of(step).changes;
    return checks != null && current && !checks.outdated ? checks.verdict : null;
  }

  /** The ids of the Revalidate records that the last verdict answers. */
  public static List<String> answers(RuleContext step) {
    Checks checks = step.rows().get(CHECKS);
    return checks == null ? List.of() : checks.answers;
  }

  private static Checks edit(RuleContext step) {
    return step.rows().edit(CHECKS, Checks::new);
  }

  private static void suspect(RuleContext step) {
    Checks checks = edit(step);
    checks.urgent = checks.whole = checks.again = true;
    checks.suspectedAt = step.offset();
    checks.mending = false;
  }

  /** A target that is renamed onto a suspected one mends it, unless it is suspected itself. */
  private static void inherit(RuleContext step, Checks old) {
    if (old.suspectedAt > 0) {
      suspect(step);
      edit(step).mending = old.mending;
    }
  }

  private static void finished(RuleContext step, Finished finished) {
    Checks checks = step.rows().get(CHECKS);
    if (checks != null && finished.session().offset > checks.suspectedAt) {
      edit(step).mending = true;
    }
  }

  private static void settle(RuleContext step, Settle settle) {
    Checks checks = edit(step);
    checks.settling = true;
    WaitingSettles.add(step, settle);
    if (TrackedTarget.of(step).writers == 0 && TrackedTarget.of(step).changes > 0) {
      checks.urgent = true;
      checks.whole |= settle.getWhole();
      if (settle.getWhole()) {
        // A user waits, and the rest of the target's record may never be ingested.
        step.release();
      }
    }
  }

  private static void ask(RuleContext step, Revalidate ask) {
    TrackedTarget target = TrackedTarget.edit(step);
    target.known = true;
    target.removed = false;
    Checks checks = edit(step);
    checks.urgent = checks.whole = checks.again = true;
    checks.asks.add(ask.getId());
    if (target.writers == 0) {
      step.release();
    }
  }

  private static void receive(RuleContext step, Verdict verdict) {
    Checks checks = step.rows().get(CHECKS);
    Pending pending = checks == null ? null : checks.pending;
    if (pending == null || !pending.id().equals(verdict.getRequest())) {
      return;
    }
    checks = edit(step);
    checks.unconfirmed = verdict;
    checks.unconfirmedSince = step.now();
  }

  private static void compareStamp(RuleContext step, Stamp stamp) {
    if (StampChecks.outdates(step, stamp, current(step))) {
      Checks checks = edit(step);
      checks.outdated = checks.urgent = checks.whole = checks.again = true;
    }
  }

  private static void proceed(RuleContext step) {
    TrackedTarget target = TrackedTarget.of(step);
    Checks known = step.rows().get(CHECKS);
    // The common case, a target that is being written, costs nothing.
    if (known == null ? target.writers > 0 || !target.exists() : isAtRest(known, target)) {
      return;
    }
    Checks checks = edit(step);
    if (checks.unconfirmed != null && checks.pending != null) {
      judge(step, checks, checks.unconfirmed, checks.pending);
    }
    boolean owed = target.exists() && isOwed(step, checks, target);
    if (!owed) {
      checks.urgent = checks.whole = checks.again = false;
    } else if ((target.writers == 0 && !step.isHeld()) || !checks.asks.isEmpty()) {
      if (checks.urgent || step.hasPassed(step.setting(AFTER), target.changedAt, TIMER)) {
        request(step, checks, target, false);
      }
    }
    Verdict verdict = current(step);
    if (target.writers > 0 || !target.exists() || (!owed && verdict == null)) {
      if (checks.settling) {
        WaitingSettles.cover(step);
        answerSettles(step, checks);
      }
    } else if (!owed && verdict != null && !StampChecks.isPending(step)) {
      followUp(step, checks, target, verdict);
    }
  }

  /** With a verdict in hand and no check owed, answers those who wait or looks once more. */
  private static void followUp(
      RuleContext step, Checks checks, TrackedTarget target, Verdict verdict) {
    if (checks.settling && !StampChecks.mayBeHidden(step, verdict)) {
      answerSettles(step, checks);
    }
    if ((checks.settling && WaitingSettles.hasUncovered(step))
        || StampChecks.isSearchDue(step, verdict)) {
      WaitingSettles.cover(step);
      StampChecks.ask(step);
    } else if (checks.partial && !step.isHeld()) {
      request(step, checks, target, true);
    }
  }

  private static void answerSettles(RuleContext step, Checks checks) {
    WaitingSettles.answerCovered(step);
    checks.settling = WaitingSettles.hasUncovered(step);
  }

  private static boolean isAtRest(Checks checks, TrackedTarget target) {
    return target.writers > 0
        && !checks.settling
        && checks.asks.isEmpty()
        && checks.unconfirmed == null;
  }

  private static boolean isOwed(RuleContext step, Checks checks, TrackedTarget target) {
    Verdict verdict = current(step);
    boolean pending = checks.pending != null && !checks.pending.background();
    if (checks.again || pending || !checks.asks.isEmpty()) {
      return true;
    }
    return verdict == null ? target.changes > 0 : checks.whole && verdict.getSampled();
  }

  private static void request(
      RuleContext step, Checks checks, TrackedTarget target, boolean background) {
    Pending pending = checks.pending;
    if (pending == null
        || checks.again
        || pending.background() != background
        || (checks.whole && !pending.whole())
        || (pending.changes() != target.changes && target.writers == 0)) {
      String id = step.offset() + "." + (background ? "rest" : checks.requests++);
      boolean whole = checks.whole || background;
      pending = new Pending(id, target.changes, whole, List.copyOf(checks.asks), background);
      checks.pending = pending;
      StampChecks.cancel(step);
      if (checks.settling) {
        WaitingSettles.cover(step);
      }
      checks.unconfirmed = null;
      checks.again = false;
      checks.nextPage = null;
      checks.pagesSent = 0;
      send(step, checks, target, pending);
    } else if (checks.nextPage != null) {
      send(step, checks, target, pending);
    }
  }

  /** Sends more of the digests, and after the last of them the request. */
  private static void send(RuleContext step, Checks checks, TrackedTarget target, Pending pending) {
    if (target.writers == 0 && WriteDigests.areComplete(step)) {
      Rows.Part<StoredDigestPage> pages = WriteDigests.pages(step, checks.nextPage);
      for (StoredDigestPage page : pages.rows().values()) {
        step.publish(new EngineOutput.RevalidatorWork(step.key(), page.whole(), target.owner()));
        checks.pagesSent++;
      }
      checks.nextPage = pages.next();
    } else {
      checks.nextPage = null;
      checks.pagesSent = 0;
    }
    if (checks.nextPage != null) {
      step.wakeIn(TIMER, Duration.ZERO);
      return;
    }
    Long wholeBelow = pending.whole() ? null : step.setting(FULL_BELOW);
    String job =
        checks.asks.isEmpty() && target.lastWriter != null ? JobId.text(target.lastWriter) : null;
    RevalidationRequest request =
        new RevalidationRequest(
            pending.id(),
            wholeBelow,
            checks.pagesSent,
            job,
            ClosedLengths.closedLength(step),
            pending.background(),
            UnwatchedRenames.identity(step),
            Provenances.current(step));
    step.publish(new EngineOutput.RevalidatorWork(step.key(), request, target.owner()));
  }

  private static void judge(RuleContext step, Checks checks, Verdict verdict, Pending pending) {
    TrackedTarget target = TrackedTarget.of(step);
    boolean stale = pending.changes() != target.changes;
    boolean spoilt = stale || verdict.getChanged();
    if (!spoilt && !step.hasPassed(confirmation(step, verdict), checks.unconfirmedSince, TIMER)) {
      return;
    }
    checks.pending = null;
    checks.unconfirmed = null;
    if (!spoilt) {
      accept(step, checks, verdict, pending);
    } else if ((stale && checks.asks.isEmpty()) || ++checks.voidVerdicts < MAX_TRIES) {
      checks.again = true;
      checks.whole |= pending.whole() && !stale;
    } else {
      accept(step, checks, keptChanging(verdict), pending);
    }
  }

  private static Duration confirmation(RuleContext step, Verdict verdict) {
    boolean mismatch = verdict.getMismatched() != null;
    if (step.isRecorded() && (mismatch || verdict.getOutcome() == Outcome.DAMAGED)) {
      return RECORDED_CONFIRMATION;
    }
    return mismatch ? CONFIRMATION : Duration.ZERO;
  }

  private static void accept(RuleContext step, Checks checks, Verdict verdict, Pending pending) {
    TrackedTarget target = TrackedTarget.of(step);
    checks.verdict = verdict;
    checks.verdictChanges = target.changes;
    checks.outdated = false;
    checks.partial = verdict.getSampled() && !pending.whole();
    StampChecks.noteVerdict(step, verdict);
    checks.voidVerdicts = 0;
    checks.answers = pending.asks();
    checks.asks.removeAll(pending.asks());
    if (target.removed) {
      return;
    }
    step.alerts().showVerdict(verdict);
    step.signal(new Verified(verdict));
    // Once more, for the alerts that this verdict has itself raised.
    step.alerts().showVerdict(verdict);
    // Another task that finishes a store mends nothing: the failed one's chunks are just absent.
    boolean whole = target.family != Family.ZARR || verdict.getAbsent() == null;
    boolean rewritten = OutsideRepairs.isRewritten(step, verdict);
    if ((checks.mending || rewritten) && whole && verdict.getOutcome() == Outcome.INTACT) {
      step.signal(new Repaired());
    }
    tellJob(step, verdict);
  }

  private static Verdict keptChanging(Verdict last) {
    String why = "It kept changing while it was checked; check again when its writers have ended.";
    return Verdict.newBuilder()
        .setRequest(last.getRequest())
        .setPath(last.getPath())
        .setFormat(last.getFormat())
        .setOutcome(Outcome.UNVERIFIED)
        .setExplanation(why)
        .setFindings(List.of(new Finding("changed", Outcome.UNVERIFIED, null, null, null, why)))
        .setCheckedAt(last.getCheckedAt())
        .build();
  }

  private static void tellJob(RuleContext step, @Nullable Verdict verdict) {
    TrackedTarget target = TrackedTarget.of(step);
    if (target.lastWriter != null) {
      step.tell(
          Key.job(JobId.text(target.lastWriter)),
          new Checked(
              step.key().toString(),
              verdict == null ? null : verdict.getOutcome(),
              verdict == null || CopiedTargets.isCopy(step) ? null : verdict.getFingerprint()));
    }
  }
}
