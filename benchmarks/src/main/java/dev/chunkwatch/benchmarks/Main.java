package dev.chunkwatch.benchmarks;

import java.nio.file.Path;
import java.util.Map;

/** Usage: Main LAUNCHER FOLDER NAME. {@code benchmarks/run.sh} calls it. */
public final class Main {
  private static final Map<String, Benchmark> BY_NAME =
      Map.of(
          "drain", Drain::measure,
          "latency", Latency::measure,
          "scale", Scale::measureTargets,
          "store", Scale::measureStore,
          "split", Split::measure,
          "replay", Replays::measure);

  private interface Benchmark {
    void measure(Cluster cluster) throws Exception;
  }

  private Main() {}

  public static void main(String[] arguments) throws Exception {
    Benchmark benchmark = BY_NAME.get(arguments[2]);
    if (benchmark == null) {
      throw new IllegalArgumentException("no such benchmark: " + arguments[2]);
    }
    try (Cluster cluster = new Cluster(arguments[0], Path.of(arguments[1]))) {
      benchmark.measure(cluster);
    }
  }
}
