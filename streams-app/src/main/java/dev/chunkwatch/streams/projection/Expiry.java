package dev.chunkwatch.streams.projection;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** Forgets a key that nothing has happened to for long, so that state stays bounded. */
public final class Expiry implements Rule {
  public static final Setting<Duration> RETENTION = Setting.duration("digests.retention", "30d");

  private static final String TIMER = "expiry";

  /** When the key was last used, to within this: exactness would cost a write per record. */
  private static final Duration PRECISION = Duration.ofMinutes(1);

  private static final Table<Long> USED = new Table<>("used", Long.class);

  @Override
  public List<Setting<?>> settings() {
    return List.of(RETENTION);
  }

  @Override
  public void register(Reactions reactions) {
    for (Key.Kind kind : Key.Kind.values()) {
      reactions.of(kind).on(RuleContext.Last.class, (step, last) -> use(step));
      reactions.of(kind).onTimer(TIMER, Expiry::expire);
    }
  }

  private static void use(RuleContext step) {
    Long used = step.rows().get(USED);
    if (used == null || (!step.isTimer() && step.since(used).compareTo(PRECISION) > 0)) {
      step.rows().put(USED, step.now());
      step.wakeIn(TIMER, step.setting(RETENTION).plus(PRECISION));
    }
  }

  private static void expire(RuleContext step) {
    Duration retention = step.setting(RETENTION).plus(PRECISION);
    if (TrackedTarget.of(step).writers > 0 || TrackedJob.of(step).activeRuns > 0) {
      step.wakeIn(TIMER, retention);
    } else if (step.hasPassed(
        retention, Objects.requireNonNullElse(step.rows().get(USED), 0L), TIMER)) {
      step.signal(new Signal.Expiring());
      step.forget();
    }
  }
}
