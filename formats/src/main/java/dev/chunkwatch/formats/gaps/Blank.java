package dev.chunkwatch.formats.gaps;

/** The ways in which elements can hold no data. */
enum Blank {
  ABSENT,
  /** A fill value or NaN. */
  FILL,
  ZERO
}
