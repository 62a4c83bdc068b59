package dev.chunkwatch.streams.engine;

/** The signals that the engine itself sends to rules. */
public sealed interface EngineSignal {
  /** Comes before each record or timer. A projection migrates an earlier release's rows here. */
  record Begin() implements EngineSignal {}

  /** Comes after each record or timer, for decisions that need all of its effects. */
  record BeforeCommit() implements EngineSignal {}

  /** A batch has arrived that repeats events, or whose predecessor is missing. */
  record OutOfSequence() implements EngineSignal {}

  /** The target may be damaged, and is to be checked in full as soon as nobody writes it. */
  record Suspicion() implements EngineSignal {}
}
