package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Setting;
import java.util.List;

/**
 * A set of reactions to the log. Each message goes through three phases: to every {@link
 * Projection}, then every {@link Detector}, then every {@link Publisher}.
 *
 * <p>A rule has no fields: all that it reads or changes comes through its {@link RuleContext}. So
 * the same records always give the same results.
 */
public sealed interface Rule permits Projection, Detector, Publisher {
  /** The settings that it reads. */
  default List<Setting<?>> settings() {
    return List.of();
  }
}
