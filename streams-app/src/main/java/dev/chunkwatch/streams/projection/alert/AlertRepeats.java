package dev.chunkwatch.streams.projection.alert;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Publishes a key's alerts again, unchanged, long before their topics' retention removes them. */
public final class AlertRepeats implements Projection {
  private static final String TIMER = "alert-repeat";
  private static final int PER_RETENTION = 4;

  /** For a monitor that was not told of a retention shorter than the default. */
  private static final Duration MAX_PAUSE = Duration.ofDays(3);

  /**
   * When they were last published, by the broker's clock: retention runs while monitors are down.
   */
  private static final Table<Long> PUBLISHED = new Table<>("alerts-repeated", Long.class);

  @Override
  public List<Setting<?>> settings() {
    return List.of(Topics.HISTORY);
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    for (Key.Kind kind : Key.Kind.values()) {
      reactions
          .of(kind)
          .on(EngineSignal.BeforeCommit.class, (context, end) -> repeatIfDue(context));
      reactions.of(kind).declareChore(TIMER);
    }
  }

  private static void repeatIfDue(ProjectionContext context) {
    if (!context.alerts().holdsAny()) {
      context.rows().remove(PUBLISHED);
      return;
    }
    Duration pause =
        Collections.min(
            List.of(context.setting(Topics.HISTORY).dividedBy(PER_RETENTION), MAX_PAUSE));
    long now = context.timestamp().toEpochMilli();
    Long published = context.rows().get(PUBLISHED);
    if (published == null || now - published >= pause.toMillis()) {
      context.alerts().repeat();
      context.rows().put(PUBLISHED, now);
    }
    // The timer's clock stands still in an outage, so it looks several times in each pause.
    context.wakeIn(TIMER, pause.dividedBy(PER_RETENTION));
  }
}
