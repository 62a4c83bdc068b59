package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.schemas.Key;
import java.util.function.BiPredicate;
import java.util.function.Function;

/** Lets a {@link Projection} keep events from all rules. */
public final class EventFilters {
  private final Function<Key.Kind, KeyHandlers> handlers;

  EventFilters(Function<Key.Kind, KeyHandlers> handlers) {
    this.handlers = handlers;
  }

  /** Drops the events of each batch that does not meet the condition. */
  public void admit(Key.Kind kind, BiPredicate<ProjectionContext, Batch> condition) {
    handlers.apply(kind).conditions.add(condition);
  }

  /** Drops each event for which the diversion returns true. */
  public void divert(Key.Kind kind, BiPredicate<ProjectionContext, WriterEvent<?>> diversion) {
    handlers.apply(kind).diversions.add(diversion);
  }
}
