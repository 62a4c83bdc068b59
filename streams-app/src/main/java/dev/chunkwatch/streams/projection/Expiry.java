package dev.chunkwatch.streams.projection;

import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Forget;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.job.JobSettles;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;

/**
 * Deletes the state of a key that has long been unused, so that state stays bounded. A key stays
 * while a warning or a critical alert fires. A full data folder has settled keys deleted sooner,
 * with {@link Forget}.
 */
public final class Expiry implements Projection {
  public static final Setting<Duration> RETENTION = Setting.duration("digests.retention", "30d");

  private static final String TIMER = "expiry";

  /** How exactly a key's last use is stored. More would cost a write for each record. */
  private static final Duration PRECISION = Duration.ofMinutes(1);

  /** A key whose stored last use is this recent is not forgotten on request. */
  public static final Duration MIN_IDLE = PRECISION;

  private static final Table<Long> USED = new Table<>("used", Long.class);

  @Override
  public List<Setting<?>> settings() {
    return List.of(RETENTION);
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    // A silence goes when it has ended, however long that takes.
    for (Key.Kind kind : EnumSet.complementOf(EnumSet.of(Key.Kind.SILENCE))) {
      reactions.of(kind).on(EngineSignal.BeforeCommit.class, (context, end) -> use(context));
      reactions.of(kind).onTimer(TIMER, Expiry::expire);
      reactions.of(kind).declareChore(TIMER);
      reactions.of(kind).on(Forget.class, (context, request) -> forgetIfSettled(context));
    }
  }

  private static void use(ProjectionContext context) {
    Long used = context.rows().get(USED);
    if (used == null || (!context.isTimer() && context.since(used).compareTo(PRECISION) > 0)) {
      context.rows().put(USED, context.now());
      context.wakeIn(TIMER, context.setting(RETENTION).plus(PRECISION));
    }
  }

  /** The request was decided on a state that may have changed since. */
  private static void forgetIfSettled(ProjectionContext context) {
    Long used = context.rows().get(USED);
    if (!isAtWork(context)
        && !Revalidation.isAtWork(context)
        && !JobSettles.isAtWork(context)
        && context.firingAlerts().isEmpty()
        && (used == null || context.since(used).compareTo(MIN_IDLE) > 0)) {
      forget(context);
    }
  }

  private static boolean isAtWork(ProjectionContext context) {
    return TrackedTarget.of(context).writers() > 0 || TrackedJob.of(context).activeRuns() > 0;
  }

  private static void forget(ProjectionContext context) {
    context.signal(new Signal.Expiring());
    context.forgetKey();
  }

  private static void expire(ProjectionContext context) {
    Duration retention = context.setting(RETENTION).plus(PRECISION);
    if (isAtWork(context)
        || context.firingAlerts().stream()
            .anyMatch(alert -> alert.getSeverity() != Severity.INFO)) {
      context.wakeIn(TIMER, retention);
    } else if (context.hasPassed(
        retention, Objects.requireNonNullElse(context.rows().get(USED), 0L), TIMER)) {
      context
          .alerts()
          .resolveIf(
              alert -> alert.getState() == AlertState.FIRING,
              "It was only for information, and nothing has happened for "
                  + Units.duration(context.setting(RETENTION))
                  + ".");
      forget(context);
    }
  }
}
