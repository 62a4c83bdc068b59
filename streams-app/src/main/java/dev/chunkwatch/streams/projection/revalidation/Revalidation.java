package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.UserChecks;
import dev.chunkwatch.streams.projection.file.Rollbacks;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a target is read again. {@link CheckStage} has the states of one check.
 *
 * <p>Reading costs the site, so a target is checked once its writers have finished and it has been
 * quiet or its job has ended. A suspicion or a waiting user skips that delay. A sampled check is
 * completed in the background, and {@link StampChecks} tell whether an old verdict still holds.
 */
public final class Revalidation implements Projection {
  public static final Setting<Duration> AFTER = Setting.duration("revalidate.after", "30s");
  static final Setting<Long> FULL_BELOW = Setting.bytes("revalidate.full-below", "4GiB");

  /** Whether targets are checked when no alert and no user asks for it. */
  static final Setting<Boolean> ROUTINE =
      new Setting<>("revalidate.routine", "on", Revalidation::parseSwitch);

  /** It has no reaction of its own: every transaction ends with {@link #proceed}. */
  static final String TIMER = "revalidate";

  @Override
  public List<Setting<?>> settings() {
    return List.of(AFTER, FULL_BELOW, ROUTINE);
  }

  private static boolean parseSwitch(String text) {
    if (!text.equals("on") && !text.equals("off")) {
      throw new IllegalArgumentException("'" + text + "' is neither on nor off");
    }
    return text.equals("on");
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(EngineSignal.Begin.class, (context, begin) -> ChecksMigration.migrate(context));
    target.on(EngineSignal.Suspicion.class, (context, suspicion) -> suspect(context, false));
    target.on(Signal.Finished.class, (context, finished) -> finished(context, finished.session()));
    target.onEvent(Restore.class, (context, event) -> restored(context));
    target.on(Settle.class, Revalidation::settle);
    target.on(Revalidate.class, Revalidation::ask);
    target.on(Verdict.class, Revalidation::receive);
    target.on(Stamp.class, Revalidation::compareStamp);
    target.on(Signal.Arrived.class, (context, arrived) -> noteRewrite(context));
    target.follow(TargetChecks.TABLE, (context, id, old) -> inherit(context, old.repair));
    target.on(Signal.Gone.class, (context, gone) -> VerdictAcceptance.tellJob(context, null));
    target.on(EngineSignal.BeforeCommit.class, (context, end) -> proceed(context));
  }

  /** The verdict on the target as it is now, if there is one. */
  public static @Nullable Verdict current(RuleContext context) {
    AcceptedVerdict last = last(context);
    return last != null && last.holdsFor(TrackedTarget.of(context)) ? last.verdict() : null;
  }

  /** The ids of the Revalidate records that the last verdict answers. */
  public static List<String> answers(RuleContext context) {
    AcceptedVerdict last = last(context);
    return last == null ? List.of() : last.answers();
  }

  /** Whether a check is owed or under way, or a Settle waits for its answer. */
  public static boolean isAtWork(RuleContext context) {
    TargetChecks checks = TargetChecks.of(context);
    TrackedTarget target = TrackedTarget.of(context);
    return checks != null
        && target.exists()
        && (checks.settling
            || checks.stage.request() != null
            || isCheckOwed(context, checks, target));
  }

  private static @Nullable AcceptedVerdict last(RuleContext context) {
    TargetChecks checks = TargetChecks.of(context);
    return checks == null ? null : checks.last;
  }

  private static void suspect(ProjectionContext context, boolean rewritten) {
    TargetChecks checks = TargetChecks.edit(context);
    checks.want(CheckDemand.FULL_RECHECK);
    checks.repair = new TargetChecks.Repair(context.offset(), rewritten);
  }

  /**
   * A restore proves a death. If that is yet to be heard, the file is suspected from just before
   * this record, because the writer that repairs it may open it in the same one.
   */
  private static void restored(ProjectionContext context) {
    TargetChecks checks = TargetChecks.edit(context);
    checks.want(CheckDemand.FULL_RECHECK);
    if (WriteSession.all(context).stream().anyMatch(it -> Rollbacks.isRestored(context, it))) {
      checks.repair = new TargetChecks.Repair(context.offset() - 1, false);
    }
  }

  /** A target that is renamed onto a suspected one repairs it, unless it is suspected itself. */
  private static void inherit(ProjectionContext context, TargetChecks.Repair old) {
    if (old.suspectedAt() > 0) {
      suspect(context, old.rewritten());
    }
  }

  private static void finished(ProjectionContext context, WriteSession session) {
    TargetChecks checks = TargetChecks.of(context);
    if (checks != null && session.offset() > checks.repair.suspectedAt()) {
      noteRewrite(context);
    }
  }

  private static void noteRewrite(ProjectionContext context) {
    TargetChecks checks = TargetChecks.edit(context);
    checks.repair = checks.repair.afterRewrite();
  }

  private static void settle(ProjectionContext context, Settle settle) {
    TargetChecks checks = TargetChecks.edit(context);
    checks.settling = true;
    WaitingSettles.add(context, settle);
    TrackedTarget target = TrackedTarget.of(context);
    if (target.writers() == 0
        && target.changes() > 0
        && (settle.getWhole() || context.setting(ROUTINE))) {
      checks.want(CheckDemand.ofSettle(settle.getWhole()));
      if (settle.getWhole()) {
        // A user waits, and the rest of the target's recording may never be ingested.
        context.stopAwaitingEvents();
      }
    }
  }

  private static void ask(ProjectionContext context, Revalidate ask) {
    if (ask.getUser() != null && UserChecks.isUnasked(ask.getId())) {
      checkFor(context, new OnBehalf(ask.getUser(), ask.getHost()));
      return;
    }
    TrackedTarget.assumeExists(context);
    TargetChecks checks = TargetChecks.edit(context);
    checks.want(CheckDemand.FULL_RECHECK);
    checks.asks.add(ask.getId());
    if (ask.getUser() != null) {
      checks.askers.put(ask.getId(), new OnBehalf(ask.getUser(), ask.getHost()));
    }
    if (TrackedTarget.of(context).writers() == 0) {
      context.stopAwaitingEvents();
    }
  }

  /** A target that is gone on another's word is looked for if the user still has an alert on it. */
  private static void checkFor(ProjectionContext context, OnBehalf user) {
    if (context.firingAlerts().stream().anyMatch(alert -> user.user().equals(alert.getUser()))) {
      TrackedTarget.assumeExists(context);
    }
    if (TrackedTarget.of(context).exists()) {
      TargetChecks checks = TargetChecks.edit(context);
      checks.want(CheckDemand.FULL_RECHECK);
      if (checks.askers.values().stream().noneMatch(asker -> OnBehalf.sameUser(asker, user))) {
        String id = UserChecks.idAt(context.offset());
        checks.asks.add(id);
        checks.askers.put(id, user);
      }
    }
  }

  private static void receive(ProjectionContext context, Verdict verdict) {
    TargetChecks checks = TargetChecks.of(context);
    if (checks != null && checks.stage.expects(verdict)) {
      TargetChecks.edit(context).stage = checks.stage.answered(verdict, context.now());
    } else if (checks != null
        && checks.last != null
        && checks.stage.request() == null
        && isLate(verdict, checks.last)) {
      // Only a verdict with a new id is published.
      Verdict renamed =
          Verdict.newBuilder(verdict).setRequest(verdict.getRequest() + ".late").build();
      var request =
          new CheckRequest(
              verdict.getRequest(),
              checks.last.changes(),
              false,
              List.of(),
              false,
              checks.last.reader());
      TargetChecks.edit(context).stage =
          checks.stage.start(request).sent().answered(renamed, context.now());
    }
  }

  /** Whether a site agent has come back with the verdict that was given up on. */
  private static boolean isLate(Verdict verdict, AcceptedVerdict last) {
    return verdict.getRequest().equals(last.verdict().getRequest())
        && Verdicts.isRefusal(last.verdict())
        && !Verdicts.isRefusal(verdict);
  }

  private static void compareStamp(ProjectionContext context, Stamp stamp) {
    if (StampChecks.outdates(context, stamp, current(context))) {
      outdate(context);
    }
  }

  /** Sets the last verdict aside, and demands a new one. */
  static void outdate(ProjectionContext context) {
    TargetChecks checks = TargetChecks.edit(context);
    checks.last = Objects.requireNonNull(checks.last).outdated();
    checks.want(CheckDemand.FULL_RECHECK);
  }

  private static void proceed(ProjectionContext context) {
    TrackedTarget target = TrackedTarget.of(context);
    if (hasNothingToDo(TargetChecks.of(context), target)) {
      return;
    }
    TargetChecks checks = TargetChecks.edit(context);
    if (checks.stage instanceof CheckStage.Confirming confirming) {
      VerdictAcceptance.decide(context, checks, confirming);
    }
    boolean owed = target.exists() && isCheckOwed(context, checks, target);
    if (!owed) {
      checks.demand = CheckDemand.NONE;
    } else if ((target.writers() == 0 && !context.awaitsEvents()) || checks.isAwaited()) {
      if (checks.demand.urgent()
          || context.hasPassed(context.setting(AFTER), target.changedAt(), TIMER)) {
        CheckSender.request(context, checks, false);
      }
    }
    Verdict verdict = current(context);
    if (target.writers() > 0 || !target.exists() || (!owed && verdict == null)) {
      if (checks.settling) {
        WaitingSettles.cover(context);
        answerSettles(context, checks);
      }
    } else if (!owed && verdict != null && !StampChecks.isPending(context)) {
      followUp(context, checks, verdict);
    }
  }

  /** True in the common case, a target that is being written, which thus costs no write. */
  private static boolean hasNothingToDo(@Nullable TargetChecks checks, TrackedTarget target) {
    if (checks == null) {
      return target.writers() > 0 || !target.exists();
    }
    return target.writers() > 0
        && !checks.settling
        && !checks.isAwaited()
        && !(checks.stage instanceof CheckStage.Confirming);
  }

  private static boolean isCheckOwed(
      RuleContext context, TargetChecks checks, TrackedTarget target) {
    CheckRequest open = checks.stage.request();
    if (checks.demand.again() || (open != null && !open.background()) || !checks.asks.isEmpty()) {
      return true;
    }
    Verdict verdict = current(context);
    return verdict == null
        ? target.changes() > 0 && (checks.demand.urgent() || context.setting(ROUTINE))
        : checks.demand.whole() && verdict.getSampled();
  }

  /** With a verdict and no check owed: answers Settles, asks for a stamp, or completes a sample. */
  private static void followUp(ProjectionContext context, TargetChecks checks, Verdict verdict) {
    if (checks.settling && !StampChecks.mayBeHidden(context, verdict)) {
      answerSettles(context, checks);
    }
    if ((checks.settling && WaitingSettles.hasUncovered(context))
        || StampChecks.isSearchDue(context, verdict)) {
      WaitingSettles.cover(context);
      StampChecks.ask(context);
    } else if (Objects.requireNonNull(checks.last).validity()
            == AcceptedVerdict.Validity.PROVISIONAL
        && context.setting(ROUTINE)
        && !context.awaitsEvents()) {
      CheckSender.request(context, checks, true);
    }
  }

  private static void answerSettles(ProjectionContext context, TargetChecks checks) {
    WaitingSettles.answerCovered(context);
    checks.settling = WaitingSettles.hasUncovered(context);
  }
}
