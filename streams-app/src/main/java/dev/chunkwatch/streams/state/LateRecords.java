package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import java.time.Duration;
import java.time.Instant;

/**
 * A record may be ingested after the events of a later job. Taken for news, it would hold a good
 * file to the digests and the death of one that is long gone.
 */
public final class LateRecords implements Rule {
  /** More than the clocks of a broker and a shared file system disagree by. */
  private static final Duration DOUBT = Duration.ofSeconds(5);

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.admit((step, batch) -> !isSuperseded(step, batch));
    target.on(Batch.class, LateRecords::noteDisorder);
  }

  /** Whether the bytes that it tells of have since been replaced. */
  private static boolean isSuperseded(Step step, Batch batch) {
    return batch.getRecordedAt() != null
        && precedes(batch, Target.of(step).renewedAt)
        && Session.of(step, batch.getWriter()) == null;
  }

  private static void noteDisorder(Step step, Batch batch) {
    if (batch.getRecordedAt() != null
        && precedes(batch, Target.of(step).openedAt)
        && !isSuperseded(step, batch)) {
      step.signal(new Signal.Disordered());
    }
  }

  private static boolean precedes(Batch batch, long millis) {
    return batch.getRecordedAt().plus(DOUBT).isBefore(Instant.ofEpochMilli(millis));
  }
}
