package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.FiringAlerts;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.UserChecks;
import dev.chunkwatch.streams.projection.file.DeletedTargets;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a target's alerts, of whatever kind, when a verdict shows that something unwatched has
 * deleted it or put a sound one in its place.
 */
public final class OutsideChanges implements Projection {
  private static final String TIMER = "vanished";

  /** How long a missing target waits for the event of a watched rename or removal. */
  private static final Duration CONFIRMATION = Duration.ofSeconds(3);

  private static final Table<Baseline> BASELINE = new Table<>("baseline", Baseline.class);
  private static final Table<Absence> ABSENCE = new Table<>("absence", Absence.class);

  /**
   * What the first check after a watched change found.
   *
   * @param inode null if that target is known to be gone, or was bad and has no known inode
   */
  record Baseline(long changes, @Nullable String inode, @Nullable Long content) {}

  /** The last verdict has proof that the target is gone. {@code asked} if somebody waits for it. */
  record Absence(long since, boolean asked) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Verified.class, (context, verified) -> checked(context, verified.verdict()));
    target.on(Settle.class, (context, settle) -> noteAsked(context));
    target.on(EngineSignal.BeforeCommit.class, (context, end) -> confirmAbsence(context));
  }

  /** Takes a verdict as the baseline, unless there is one or the verdict says nothing. */
  static void noteBaseline(ProjectionContext context, Verdict verdict) {
    boolean bad = verdict.getOutcome().compareTo(Outcome.INCOMPLETE) >= 0;
    Baseline known = baseline(context);
    // A sampled check knows the inode, and only the one that completes it knows the content.
    boolean completes =
        known != null
            && known.content() == null
            && known.inode() != null
            && known.inode().equals(inodeOf(verdict));
    if (completes || (known == null && (verdict.getIdentity() != null || bad))) {
      setBaseline(context, inodeOf(verdict), verdict.getContent());
    }
  }

  private static void checked(ProjectionContext context, Verdict verdict) {
    String mount = verdict.getMount();
    if (verdict.getMissing()
        && verdict.getMovedTo() == null
        && mount != null
        && mount.equals(context.mount())) {
      TargetChecks checks = Objects.requireNonNull(TargetChecks.of(context));
      boolean asked = checks.settling || !Revalidation.answers(context).isEmpty();
      context.rows().put(ABSENCE, new Absence(context.now(), asked));
      return;
    }
    context.rows().remove(ABSENCE);
    Baseline baseline = baseline(context);
    if (baseline != null && Verdicts.isSound(verdict) && isAnother(baseline, verdict)) {
      setBaseline(context, inodeOf(verdict), verdict.getContent());
      context.alerts().resolveIf(alert -> true, Signal.Substituted.REASON);
      context.signal(new Signal.Substituted());
    } else {
      noteBaseline(context, verdict);
    }
  }

  /** A copy of a store has another inode and the same content, and repairs nothing. */
  private static boolean isAnother(Baseline baseline, Verdict verdict) {
    String inode = inodeOf(verdict);
    Long content = verdict.getContent();
    return inode != null
        && content != null
        && !inode.equals(baseline.inode())
        && !content.equals(baseline.content());
  }

  private static void noteAsked(ProjectionContext context) {
    Absence absence = context.rows().get(ABSENCE);
    if (absence != null) {
      context.rows().put(ABSENCE, new Absence(absence.since(), true));
    }
  }

  private static void confirmAbsence(ProjectionContext context) {
    Absence absence = context.rows().get(ABSENCE);
    Verdict verdict = absence == null ? null : Revalidation.current(context);
    if (absence == null
        || verdict == null
        || context.awaitsEvents()
        || StampChecks.isPending(context)
        || StampChecks.mayBeHidden(context, verdict)
        || !(absence.asked() || context.hasPassed(CONFIRMATION, absence.since(), TIMER))) {
      return;
    }
    context.rows().remove(ABSENCE);
    Baseline baseline = baseline(context);
    if (baseline != null) {
      setBaseline(context, null, baseline.content());
    }
    String reader = Readers.ofLastVerdict(context);
    Predicate<Alert> ofOthers = alert -> reader != null && FiringAlerts.isOfAnother(alert, reader);
    DeletedTargets.resolve(
        context, ofOthers.negate(), "The target was deleted, or moved to where it was not found.");
    UserChecks.askForAlerted(context, ofOthers);
    context.signal(new Signal.Vanished());
  }

  private static @Nullable Baseline baseline(ProjectionContext context) {
    Baseline known = context.rows().get(BASELINE);
    return known != null && known.changes() == TrackedTarget.of(context).changes() ? known : null;
  }

  private static void setBaseline(
      ProjectionContext context, @Nullable String inode, @Nullable Long content) {
    context.rows().put(BASELINE, new Baseline(TrackedTarget.of(context).changes(), inode, content));
  }

  private static @Nullable String inodeOf(Verdict verdict) {
    String identity = verdict.getIdentity();
    return identity == null ? null : identity.split(" ", 2)[0];
  }
}
