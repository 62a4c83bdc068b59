package dev.chunkwatch.streams.detector.writeconflict;

import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Reactions;

/** Writers undid each other's work, in one chunk of a store or in one file. */
public final class WriteConflictDetector implements Detector {
  @Override
  public AlertKind kind() {
    return AlertKind.WRITE_CONFLICT;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    ChunkConflicts.register(reactions);
    LostUpdates.register(reactions);
    ConcurrentWriters.register(reactions);
  }
}
