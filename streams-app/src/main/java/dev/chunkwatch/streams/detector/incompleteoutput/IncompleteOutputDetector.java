package dev.chunkwatch.streams.detector.incompleteoutput;

import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Reactions;

/** A job left less than it was meant to: data within a target, or whole files. */
public final class IncompleteOutputDetector implements Detector {
  @Override
  public AlertKind kind() {
    return AlertKind.INCOMPLETE_OUTPUT;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    FailedWriters.register(reactions);
    MissingFiles.register(reactions);
  }
}
