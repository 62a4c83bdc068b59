package dev.chunkwatch.streams.publish;

import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.SilenceRules;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
import java.time.Duration;

/** Copies silences from the log to their topic, and deletes each some time after it has ended. */
public final class SilencePublisher implements Publisher {
  /** A notifier that was down as a silence ended needs it, to tell which alerts it had held. */
  private static final Duration KEPT_AFTER_END = Duration.ofDays(7);

  private static final String TIMER = "delete-silence";

  /** When to delete it, in the key's time. */
  private static final PrivateTable<Long> DELETE_AT =
      new PrivateTable<>("delete-silence-at", Long.class);

  @Override
  public void register(Reactions<PublisherContext> reactions) {
    var silence = reactions.of(Key.Kind.SILENCE);
    silence.on(Silence.class, SilencePublisher::publish);
    silence.onTimer(TIMER, SilencePublisher::deleteIfDue);
    silence.declareChore(TIMER);
  }

  private static void publish(PublisherContext context, Silence silence) {
    if (!SilenceRules.key(silence).equals(context.key())) {
      throw new IllegalArgumentException("the silence is not under the key of its id and user");
    }
    Duration left = Duration.between(context.timestamp(), silence.getUntil());
    long millis = Math.max(0, left.toMillis()) + KEPT_AFTER_END.toMillis();
    context.rows().put(DELETE_AT, context.now() + millis);
    context.wakeIn(TIMER, Duration.ofMillis(millis));
    context.publish(new EngineOutput.SilenceChange(context.key(), silence));
  }

  private static void deleteIfDue(PublisherContext context) {
    Long due = context.rows().get(DELETE_AT);
    if (due != null && context.hasPassed(Duration.ZERO, due, TIMER)) {
      context.rows().remove(DELETE_AT);
      context.publish(new EngineOutput.SilenceChange(context.key(), null));
    }
  }
}
