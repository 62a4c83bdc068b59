package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps looking at a target while it has an alert above info, to notice what its user does about it
 * outside {@code run}. A look is a stamp, and only a changed one leads to a check.
 */
public final class AlertedTargets implements Projection {
  public static final Setting<Duration> EVERY = Setting.duration("revalidate.alerted-every", "10m");

  private static final String TIMER = "alerted";
  private static final Duration MIN_PAUSE = Duration.ofSeconds(3);
  private static final int AGE_PER_PAUSE = 10;

  /** A store's stamp takes a stat for each chunk, so a large one is looked at less often. */
  private static final Duration PAUSE_PER_CHUNK = Duration.ofMillis(10);

  private static final Table<Looks> LOOKS = new Table<>("alerted-looks", Looks.class);

  static final class Looks {
    /** When an alert last fired or was acknowledged, and when the last stamp was requested. */
    long since;

    long lookedAt;
    @Nullable String pending;

    /** The last answer. It stands in for the stamp of a verdict that has none. */
    @Nullable Long stamp;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(EVERY);
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Stamp.class, AlertedTargets::compare);
    target.on(Acknowledge.class, (context, taken) -> startOver(context));
    target.on(EngineSignal.Suspicion.class, (context, suspicion) -> startOver(context));
    target.on(EngineSignal.BeforeCommit.class, (context, end) -> lookIfDue(context));
    target.declareChore(TIMER);
  }

  private static void startOver(ProjectionContext context) {
    if (context.rows().get(LOOKS) != null) {
      context.rows().edit(LOOKS, Looks::new).since = context.now();
    }
  }

  private static void lookIfDue(ProjectionContext context) {
    TrackedTarget target = TrackedTarget.of(context);
    Verdict verdict =
        target.writers() == 0 && target.exists() ? Revalidation.current(context) : null;
    if (verdict == null) {
      return;
    }
    if (context.firingAlerts().stream().allMatch(alert -> alert.getSeverity() == Severity.INFO)) {
      context.rows().remove(LOOKS);
      return;
    }
    Looks looks = context.rows().edit(LOOKS, () -> begin(context));
    // A revalidator drops the earlier of two stamp requests, and somebody may wait for that one.
    if (context.hasPassed(pause(context, looks, verdict), looks.lookedAt, TIMER)
        && !StampChecks.isPending(context)) {
      looks.lookedAt = context.now();
      looks.pending = "look-" + context.offset();
      Readers.ask(context, new StampRequest(looks.pending));
      context.wakeIn(TIMER, pause(context, looks, verdict));
    }
  }

  private static Looks begin(ProjectionContext context) {
    Looks looks = new Looks();
    looks.since = looks.lookedAt = context.now();
    return looks;
  }

  private static Duration pause(ProjectionContext context, Looks looks, Verdict verdict) {
    Duration grown = Duration.ofMillis((looks.lookedAt - looks.since) / AGE_PER_PAUSE);
    long files = TrackedTarget.of(context).family() == Family.ZARR ? verdict.getChunks() : 0;
    Duration usual =
        Collections.min(
            List.of(Collections.max(List.of(MIN_PAUSE, grown)), context.setting(EVERY)));
    return Collections.max(
        List.of(usual, PAUSE_PER_CHUNK.multipliedBy(files), Engine.TICK_INTERVAL));
  }

  private static void compare(ProjectionContext context, Stamp stamp) {
    Looks known = context.rows().get(LOOKS);
    Verdict verdict = Revalidation.current(context);
    if (known == null
        || !stamp.getRequest().equals(known.pending)
        || stamp.getValue() == null
        || verdict == null) {
      return;
    }
    Looks looks = context.rows().edit(LOOKS, Looks::new);
    Long before = verdict.getStamp() == null ? looks.stamp : verdict.getStamp();
    looks.stamp = stamp.getValue();
    looks.pending = null;
    if (!stamp.getValue().equals(before)) {
      OutsideChanges.noteBaseline(context, verdict);
      Revalidation.outdate(context);
    }
  }
}
