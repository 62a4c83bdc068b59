package dev.chunkwatch.formats.zarr;

import java.util.Arrays;

/** Arithmetic on sizes that metadata claims, which stops at a ceiling and never wraps around. */
final class Sizes {
  static final long ABSURD = Long.MAX_VALUE;

  private Sizes() {}

  static long times(long a, long b) {
    return a != 0 && b > ABSURD / a ? ABSURD : a * b;
  }

  static long plus(long a, long b) {
    return b > ABSURD - a ? ABSURD : a + b;
  }

  static long product(long[] factors) {
    return Arrays.stream(factors).reduce(1, Sizes::times);
  }

  static long divideUp(long a, long b) {
    return a / b + (a % b == 0 ? 0 : 1);
  }
}
