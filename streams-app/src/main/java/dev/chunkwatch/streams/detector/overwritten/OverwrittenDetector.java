package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Reactions;

/**
 * A job destroyed finished data. Each way to do so has a class and an alert slot. They are listed
 * in the order they react: a later one stays silent about a loss that an earlier one has reported.
 */
public final class OverwrittenDetector implements Detector {
  @Override
  public AlertKind kind() {
    return AlertKind.OVERWRITTEN;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    DiscardedData.register(reactions);
    ReadAfterRemoval.register(reactions);
    LostValues.register(reactions);
    CutFile.register(reactions);
    ChangedCoordinate.register(reactions);
    ReplacedTarget.register(reactions);
    FormerOwner.register(reactions);
  }
}
