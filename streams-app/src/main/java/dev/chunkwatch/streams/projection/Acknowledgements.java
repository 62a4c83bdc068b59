package dev.chunkwatch.streams.projection;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.schemas.AcknowledgementLimits;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;

/** Notes on a firing alert who has acknowledged it. It goes on firing. */
public final class Acknowledgements implements Projection {
  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    for (Key.Kind kind : Key.Kind.values()) {
      reactions.of(kind).on(Acknowledge.class, Acknowledgements::acknowledge);
    }
  }

  private static void acknowledge(ProjectionContext context, Acknowledge asked) {
    // Any Kafka client can send this, and an alert too large to publish would stop the monitor.
    if (asked.getBy().length() > AcknowledgementLimits.MAX_NAME_LENGTH
        || asked.getNote().length() > AcknowledgementLimits.MAX_NOTE_LENGTH) {
      throw new IllegalArgumentException("the name or the note of an acknowledgement is too long");
    }
    context
        .alerts()
        .acknowledge(
            asked.getAlert(),
            new Acknowledgement(asked.getBy(), asked.getNote(), context.timestamp()));
  }
}
