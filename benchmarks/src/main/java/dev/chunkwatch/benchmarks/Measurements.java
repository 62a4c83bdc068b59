package dev.chunkwatch.benchmarks;

import java.util.List;

/** Takes, checks and prints measurements. */
final class Measurements {
  private Measurements() {}

  static double secondsSince(long nanos) {
    return (System.nanoTime() - nanos) / 1e9;
  }

  /** A percentile by the nearest-rank method. */
  static double percentile(List<Double> values, int percent) {
    return values.stream().sorted().toList().get((values.size() * percent - 1) / 100);
  }

  static double median(List<Double> values) {
    return percentile(values, 50);
  }

  /** Fails the benchmark, since a figure for work that was not done would mislead. */
  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalStateException(otherwise);
    }
  }
}
