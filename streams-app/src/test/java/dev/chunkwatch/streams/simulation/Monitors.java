package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.schemas.Key;
import java.util.Set;

/** Whatever runs the rules over the log. */
interface Monitors extends AutoCloseable {
  /** A record reaches the broker now. */
  void append(Key key, Object body);

  void tick();

  /** The keys of all that is stored. */
  Set<String> state();

  @Override
  default void close() {}
}
