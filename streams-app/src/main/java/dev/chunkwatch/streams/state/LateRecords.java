package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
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
    target.onEvent(Open.class, LateRecords::noteDisorder);
  }

  /** Whether the bytes that it tells of have since been replaced. */
  private static boolean isSuperseded(Step step, Batch batch) {
    return batch.getRecordedAt() != null
        && precedes(batch.getRecordedAt(), Target.of(step).renewedAt)
        && Session.of(step, batch.getWriter()) == null;
  }

  private static void noteDisorder(Step step, Act<Open> act) {
    if (step.isHeld()
        && act.body().getAccess() != Access.READ
        && precedes(act.arrived(), Target.of(step).openedAt)) {
      step.signal(new Signal.Disordered());
    }
  }

  private static boolean precedes(Instant recorded, long millis) {
    return recorded.plus(DOUBT).isBefore(Instant.ofEpochMilli(millis));
  }
}
