package dev.chunkwatch.formats.gaps;

import java.util.Set;

/** The ways in which elements can hold no data. */
enum Blank {
  ABSENT,
  /** A fill value or NaN. */
  FILL,
  ZERO,
  /** Zeros with fill among them, as under a land mask. */
  MASKED_ZERO;

  static final Set<Blank> ALL = Set.of(values());
}
