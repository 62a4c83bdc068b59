package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import java.time.Duration;
import java.time.Instant;

/**
 * A record may be ingested after the events of a later job. Taken for news, it would hold a good
 * file to the digests and the death of one that is long gone.
 */
public final class LateRecordings implements Rule {
  /** More than the clocks of a broker and a shared file system disagree by. */
  private static final Duration MAX_CLOCK_SKEW = Duration.ofSeconds(5);

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.admit((step, batch) -> !isSuperseded(step, batch));
    target.onEvent(Open.class, LateRecordings::noteDisorder);
  }

  /** Whether the bytes that it tells of have since been replaced. */
  private static boolean isSuperseded(RuleContext step, Batch batch) {
    return batch.getRecordedAt() != null
        && precedes(batch.getRecordedAt(), TrackedTarget.of(step).renewedAt)
        && WriteSession.of(step, batch.getWriter()) == null;
  }

  private static void noteDisorder(RuleContext step, WriterEvent<Open> act) {
    if (step.isHeld()
        && act.body().getAccess() != Access.READ
        && precedes(act.arrived(), TrackedTarget.of(step).openedAt)) {
      step.signal(new Signal.WritesUncertain());
    }
  }

  private static boolean precedes(Instant recorded, long millis) {
    return recorded.plus(MAX_CLOCK_SKEW).isBefore(Instant.ofEpochMilli(millis));
  }
}
