package dev.chunkwatch.streams.detector.capturegap;

import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Reactions;

/** Part of what a job did was not captured, so a fault may have gone unseen. */
public final class CaptureGapDetector implements Detector {
  @Override
  public AlertKind kind() {
    return AlertKind.CAPTURE_GAP;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    UnseenRanks.register(reactions);
    UnwatchedWork.register(reactions);
    DroppedEvents.register(reactions);
  }
}
