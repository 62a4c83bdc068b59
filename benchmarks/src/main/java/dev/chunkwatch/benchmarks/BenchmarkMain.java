package dev.chunkwatch.benchmarks;

import java.nio.file.Path;
import java.util.Map;

/** Usage: BenchmarkMain LAUNCHER FOLDER NAME. {@code benchmarks/run.sh} calls it. */
public final class BenchmarkMain {
  private static final Map<String, Benchmark> BY_NAME =
      Map.of(
          "drain",
          DrainBenchmark::measureFull,
          "drain-single",
          DrainBenchmark::measureSingle,
          "latency",
          LatencyBenchmark::measure,
          "scale",
          ScaleBenchmark::measureTargets,
          "store",
          ScaleBenchmark::measureStore,
          "split",
          SplitBenchmark::measure,
          "replay",
          ReplayBenchmark::measure,
          "query",
          QueryBenchmark::measure);

  private interface Benchmark {
    void measure(BenchmarkCluster cluster) throws Exception;
  }

  private BenchmarkMain() {}

  public static void main(String[] arguments) throws Exception {
    Benchmark benchmark = BY_NAME.get(arguments[2]);
    if (benchmark == null) {
      throw new IllegalArgumentException("no such benchmark: " + arguments[2]);
    }
    try (BenchmarkCluster cluster = new BenchmarkCluster(arguments[0], Path.of(arguments[1]))) {
      benchmark.measure(cluster);
    }
  }
}
