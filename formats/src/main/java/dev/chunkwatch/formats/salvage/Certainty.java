package dev.chunkwatch.formats.salvage;

/** How much is known of a chunk, from most to least. */
enum Certainty {
  RECOVERED,
  INFERRED,
  LOST;

  Certainty atBest(Certainty other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
