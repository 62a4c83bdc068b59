package dev.chunkwatch.streams.projection;

import dev.chunkwatch.avro.AlertState;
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
import dev.chunkwatch.streams.projection.job.TrackedJob;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;

/**
 * Deletes the state of a key that has long been unused, so that state stays bounded. A key stays
 * while a warning or a critical alert fires.
 */
public final class Expiry implements Projection {
  public static final Setting<Duration> RETENTION = Setting.duration("digests.retention", "30d");

  private static final String TIMER = "expiry";

  /** How exactly a key's last use is stored. More would cost a write for each record. */
  private static final Duration PRECISION = Duration.ofMinutes(1);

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
    }
  }

  private static void use(ProjectionContext context) {
    Long used = context.rows().get(USED);
    if (used == null || (!context.isTimer() && context.since(used).compareTo(PRECISION) > 0)) {
      context.rows().put(USED, context.now());
      context.wakeIn(TIMER, context.setting(RETENTION).plus(PRECISION));
    }
  }

  private static void expire(ProjectionContext context) {
    Duration retention = context.setting(RETENTION).plus(PRECISION);
    if (TrackedTarget.of(context).writers() > 0
        || TrackedJob.of(context).activeRuns() > 0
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
      context.signal(new Signal.Expiring());
      context.forgetKey();
    }
  }
}
