package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Setting;
import java.util.List;

/**
 * Functions from state and a record to new state, alerts and requests. A rule has no fields: all it
 * may read or change comes through the {@link RuleContext}. It uses only differences of the log's
 * clock, because a replay starts that anew.
 */
public interface Rule {
  void register(Reactions reactions);

  /** The settings that it reads. */
  default List<Setting<?>> settings() {
    return List.of();
  }
}
