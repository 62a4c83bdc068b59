package dev.chunkwatch.streams.state;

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
import dev.chunkwatch.streams.engine.Output;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rows;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.Signal.Finished;
import dev.chunkwatch.streams.state.Signal.Gone;
import dev.chunkwatch.streams.state.Signal.Mended;
import dev.chunkwatch.streams.state.Signal.Suspicion;
import dev.chunkwatch.streams.state.Signal.Verified;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a target is read again, and accepts a verdict only if it still holds.
 *
 * <p>Reading costs the site, so a target is checked once its writers have finished and it has been
 * quiet or its job has ended. A suspicion or a waiting user spares it that delay. A sampled check
 * is finished in the background, and {@link Stamps} tell whether an old verdict still holds.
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
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.on(Suspicion.class, (step, suspicion) -> suspect(step));
    target.on(Finished.class, Revalidation::finished);
    target.on(Settle.class, Revalidation::settle);
    target.on(Revalidate.class, Revalidation::ask);
    target.on(Verdict.class, Revalidation::receive);
    target.on(Stamp.class, Revalidation::compareStamp);
    target.on(Signal.Arrived.class, (step, arrived) -> edit(step).mending = true);
    target.follow(CHECKS, (step, id, old) -> inherit(step, old));
    target.on(Gone.class, (step, gone) -> tellJob(step, null));
    target.on(Step.Last.class, (step, last) -> proceed(step));
  }

  /** The verdict on the target as it is now. */
  public static @Nullable Verdict current(Step step) {
    Checks checks = step.rows().get(CHECKS);
    boolean current = checks != null && checks.verdictChanges == Target.of(step).changes;
    return checks != null && current && !checks.outdated ? checks.verdict : null;
  }

  /** The ids of the Revalidate records that the last verdict answers. */
  static List<String> answers(Step step) {
    Checks checks = step.rows().get(CHECKS);
    return checks == null ? List.of() : checks.answers;
  }

  private static Checks edit(Step step) {
    return step.rows().edit(CHECKS, Checks::new);
  }

  private static void suspect(Step step) {
    Checks checks = edit(step);
    checks.urgent = checks.whole = checks.again = true;
    checks.suspectedAt = step.offset();
    checks.mending = false;
  }

  /** A target that is renamed onto a suspected one mends it, unless it is suspected itself. */
  private static void inherit(Step step, Checks old) {
    if (old.suspectedAt > 0) {
      suspect(step);
      edit(step).mending = old.mending;
    }
  }

  private static void finished(Step step, Finished finished) {
    Checks checks = step.rows().get(CHECKS);
    if (checks != null && finished.session().offset > checks.suspectedAt) {
      edit(step).mending = true;
    }
  }

  private static void settle(Step step, Settle settle) {
    Checks checks = edit(step);
    checks.settling = true;
    Settles.add(step, settle);
    if (Target.of(step).writers == 0 && Target.of(step).changes > 0) {
      checks.urgent = true;
      checks.whole |= settle.getWhole();
      if (settle.getWhole()) {
        // A user waits, and the rest of the target's record may never be ingested.
        step.release();
      }
    }
  }

  private static void ask(Step step, Revalidate ask) {
    Target target = Target.edit(step);
    target.known = true;
    target.removed = false;
    Checks checks = edit(step);
    checks.urgent = checks.whole = checks.again = true;
    checks.asks.add(ask.getId());
    if (target.writers == 0) {
      step.release();
    }
  }

  private static void receive(Step step, Verdict verdict) {
    Checks checks = step.rows().get(CHECKS);
    Pending pending = checks == null ? null : checks.pending;
    if (pending == null || !pending.id().equals(verdict.getRequest())) {
      return;
    }
    checks = edit(step);
    checks.unconfirmed = verdict;
    checks.unconfirmedSince = step.clock();
  }

  private static void compareStamp(Step step, Stamp stamp) {
    if (Stamps.outdates(step, stamp, current(step))) {
      Checks checks = edit(step);
      checks.outdated = checks.urgent = checks.whole = checks.again = true;
    }
  }

  private static void proceed(Step step) {
    Target target = Target.of(step);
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
        Settles.cover(step);
        answerSettles(step, checks);
      }
    } else if (!owed && verdict != null && !Stamps.isPending(step)) {
      followUp(step, checks, target, verdict);
    }
  }

  /** With a verdict in hand and no check owed, answers those who wait or looks once more. */
  private static void followUp(Step step, Checks checks, Target target, Verdict verdict) {
    if (checks.settling && !Stamps.mayBeHidden(step, verdict)) {
      answerSettles(step, checks);
    }
    if ((checks.settling && Settles.needLook(step)) || Stamps.isSearchDue(step, verdict)) {
      Settles.cover(step);
      Stamps.ask(step);
    } else if (checks.partial && !step.isHeld()) {
      request(step, checks, target, true);
    }
  }

  private static void answerSettles(Step step, Checks checks) {
    Settles.answerCovered(step);
    checks.settling = Settles.needLook(step);
  }

  private static boolean isAtRest(Checks checks, Target target) {
    return target.writers > 0
        && !checks.settling
        && checks.asks.isEmpty()
        && checks.unconfirmed == null;
  }

  private static boolean isOwed(Step step, Checks checks, Target target) {
    Verdict verdict = current(step);
    boolean pending = checks.pending != null && !checks.pending.background();
    if (checks.again || pending || !checks.asks.isEmpty()) {
      return true;
    }
    return verdict == null ? target.changes > 0 : checks.whole && verdict.getSampled();
  }

  private static void request(Step step, Checks checks, Target target, boolean background) {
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
      Stamps.cancel(step);
      if (checks.settling) {
        Settles.cover(step);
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
  private static void send(Step step, Checks checks, Target target, Pending pending) {
    if (target.writers == 0 && Digests.areTrusted(step)) {
      Rows.Part<StoredPage> pages = Digests.pages(step, checks.nextPage);
      for (StoredPage page : pages.rows().values()) {
        step.publish(new Output.Work(step.key(), page.whole(), target.owner()));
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
            ShortFiles.closedLength(step),
            pending.background(),
            UnseenRenames.identity(step),
            Provenances.current(step));
    step.publish(new Output.Work(step.key(), request, target.owner()));
  }

  private static void judge(Step step, Checks checks, Verdict verdict, Pending pending) {
    Target target = Target.of(step);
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

  private static Duration confirmation(Step step, Verdict verdict) {
    boolean mismatch = verdict.getMismatched() != null;
    if (step.isRecorded() && (mismatch || verdict.getOutcome() == Outcome.DAMAGED)) {
      return RECORDED_CONFIRMATION;
    }
    return mismatch ? CONFIRMATION : Duration.ZERO;
  }

  private static void accept(Step step, Checks checks, Verdict verdict, Pending pending) {
    Target target = Target.of(step);
    checks.verdict = verdict;
    checks.verdictChanges = target.changes;
    checks.outdated = false;
    checks.partial = verdict.getSampled() && !pending.whole();
    Stamps.noteVerdict(step, verdict);
    checks.voidVerdicts = 0;
    checks.answers = pending.asks();
    checks.asks.removeAll(pending.asks());
    if (target.removed) {
      return;
    }
    step.alerts().show(verdict);
    step.signal(new Verified(verdict));
    // Once more, for the alerts that this verdict has itself raised.
    step.alerts().show(verdict);
    // Another task that finishes a store mends nothing: the failed one's chunks are just absent.
    boolean whole = target.family != Family.ZARR || verdict.getAbsent() == null;
    boolean rewritten = OutsideRepairs.isRewritten(step, verdict);
    if ((checks.mending || rewritten) && whole && verdict.getOutcome() == Outcome.INTACT) {
      step.signal(new Mended());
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

  private static void tellJob(Step step, @Nullable Verdict verdict) {
    Target target = Target.of(step);
    if (target.lastWriter != null) {
      step.tell(
          Key.job(JobId.text(target.lastWriter)),
          new Checked(
              step.key().toString(),
              verdict == null ? null : verdict.getOutcome(),
              verdict == null || Copies.isCopy(step) ? null : verdict.getFingerprint()));
    }
  }
}
