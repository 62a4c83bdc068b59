package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.AlertKind;

/**
 * The second phase: reads the projections' state, keeps private rows, and raises the alerts of one
 * kind. It sees nothing that other detectors do with the same message, so their order is free.
 */
public non-sealed interface Detector extends Rule {
  AlertKind kind();

  void register(Reactions<DetectorContext> reactions);
}
