package dev.chunkwatch.streams.projection.alert;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Resolve;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.schemas.AcknowledgementLimits;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;

/** Applies what people do about a firing alert: they acknowledge it, or close it by hand. */
public final class AlertHandling implements Projection {
  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    for (Key.Kind kind : Key.Kind.values()) {
      reactions.of(kind).on(Acknowledge.class, AlertHandling::acknowledge);
      reactions.of(kind).on(Resolve.class, AlertHandling::resolve);
    }
  }

  private static void acknowledge(ProjectionContext context, Acknowledge asked) {
    requireShort(asked.getBy(), asked.getNote());
    context
        .alertNotes()
        .acknowledge(
            asked.getAlert(),
            new Acknowledgement(asked.getBy(), asked.getNote(), context.timestamp()));
  }

  private static void resolve(ProjectionContext context, Resolve asked) {
    requireShort(asked.getBy(), asked.getNote());
    String note = asked.getNote().isBlank() ? "." : ": " + asked.getNote();
    context
        .alerts()
        .close(
            alert -> alert.getId().equals(asked.getAlert()),
            Unrepaired.CLOSED_BY_HAND,
            "Closed by " + asked.getBy() + note);
  }

  /** Any Kafka client can send these, and an alert too large to publish would stop the monitor. */
  private static void requireShort(String by, String note) {
    if (by.length() > AcknowledgementLimits.MAX_NAME_LENGTH
        || note.length() > AcknowledgementLimits.MAX_NOTE_LENGTH) {
      throw new IllegalArgumentException("the name or the note for an alert is too long");
    }
  }
}
