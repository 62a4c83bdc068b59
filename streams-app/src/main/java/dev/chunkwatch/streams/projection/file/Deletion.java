package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.projection.Signal;

/**
 * Resolves a deleted target's alerts: nothing is left to act on. A renamed one takes them along.
 */
public final class Deletion implements Rule {
  @Override
  public void register(Reactions reactions) {
    reactions
        .of(Key.Kind.TARGET)
        .on(
            Signal.Gone.class,
            (step, gone) -> {
              if (!gone.renamed()) {
                step.alerts().resolveAll();
              }
            });
  }
}
