package dev.chunkwatch.formats.salvage;

/** How much is known of a chunk, from most to least. */
public enum Certainty {
  RECOVERED,
  INFERRED,
  LOST;

  public Certainty atBest(Certainty other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
