package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;

/** Has a firing alert show who has taken it in hand. It goes on firing. */
public final class Acknowledging implements Rule {
  public static final int LONGEST_NAME = 100;
  public static final int LONGEST_NOTE = 1000;

  @Override
  public void register(Reactions reactions) {
    for (Key.Kind kind : Key.Kind.values()) {
      reactions.of(kind).on(Acknowledge.class, Acknowledging::acknowledge);
    }
  }

  private static void acknowledge(Step step, Acknowledge asked) {
    // Any Kafka client can send this, and an alert too large to publish would stop the monitor.
    if (asked.getBy().length() > LONGEST_NAME || asked.getNote().length() > LONGEST_NOTE) {
      throw new IllegalArgumentException("the name or the note of an acknowledgement is too long");
    }
    step.alerts()
        .acknowledge(
            asked.getAlert(), new Acknowledgement(asked.getBy(), asked.getNote(), step.now()));
  }
}
