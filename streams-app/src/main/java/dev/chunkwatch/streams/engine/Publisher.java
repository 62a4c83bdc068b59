package dev.chunkwatch.streams.engine;

/** The last phase: reads the state, keeps private rows, and writes records to the output topics. */
public non-sealed interface Publisher extends Rule {
  void register(Reactions<PublisherContext> reactions);
}
