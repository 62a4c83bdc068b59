package dev.chunkwatch.streams.engine;

/** The first phase: keeps the state that other rules read. Projections react in listed order. */
public non-sealed interface Projection extends Rule {
  void register(Reactions<ProjectionContext> reactions);

  /** Adds the filters that keep events from all rules. */
  default void filter(EventFilters filters) {}
}
