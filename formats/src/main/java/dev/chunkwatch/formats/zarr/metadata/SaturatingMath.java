package dev.chunkwatch.formats.zarr.metadata;

import java.util.Arrays;

/** Arithmetic on sizes that metadata claims, which stops at a ceiling and never wraps around. */
public final class SaturatingMath {
  public static final long SATURATED = Long.MAX_VALUE;

  private SaturatingMath() {}

  public static long times(long a, long b) {
    return a != 0 && b > SATURATED / a ? SATURATED : a * b;
  }

  public static long plus(long a, long b) {
    return b > SATURATED - a ? SATURATED : a + b;
  }

  public static long product(long[] factors) {
    return Arrays.stream(factors).reduce(1, SaturatingMath::times);
  }

  public static long divideUp(long a, long b) {
    return a / b + (a % b == 0 ? 0 : 1);
  }
}
