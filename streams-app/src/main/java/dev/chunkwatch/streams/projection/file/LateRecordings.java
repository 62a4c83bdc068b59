package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EventFilters;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import java.time.Duration;
import java.time.Instant;

/**
 * Keeps out a recording's events about a file that a later job has since replaced. Otherwise the
 * new file would be checked against the old one's digests, and blamed for its writer's death.
 */
public final class LateRecordings implements Projection {
  /** More than the clocks of a broker and a shared file system disagree by. */
  private static final Duration MAX_CLOCK_SKEW = Duration.ofSeconds(5);

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    reactions.of(Key.Kind.TARGET).onEvent(Open.class, LateRecordings::noteDisorder);
  }

  @Override
  public void filter(EventFilters filters) {
    filters.admit(Key.Kind.TARGET, (context, batch) -> !isSuperseded(context, batch));
  }

  /** Whether the bytes that the batch describes have since been replaced. */
  private static boolean isSuperseded(ProjectionContext context, Batch batch) {
    return batch.getRecordedAt() != null
        && precedes(batch.getRecordedAt(), TrackedTarget.of(context).renewedAt)
        && WriteSession.of(context, batch.getWriter()) == null;
  }

  private static void noteDisorder(ProjectionContext context, WriterEvent<Open> event) {
    if (event.recorded()
        && event.body().getAccess() != Access.READ
        && precedes(event.arrived(), TrackedTarget.of(context).openedAt)) {
      context.signal(new Signal.WritesUncertain());
    }
  }

  private static boolean precedes(Instant recorded, long millis) {
    return recorded.plus(MAX_CLOCK_SKEW).isBefore(Instant.ofEpochMilli(millis));
  }
}
