package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Measurements.require;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.benchmarks.LoadGenerator.Job;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The same 1,200 jobs, a third of them killed, with one monitor and revalidator and with two. */
final class SplitBenchmark {
  private static final int JOBS = 1200;
  private static final int PARTITIONS = 12;
  private static final byte[] EMPTY_NETCDF = Arrays.copyOf(new byte[] {'C', 'D', 'F', 1}, 32);

  private SplitBenchmark() {}

  static void measure(BenchmarkCluster cluster) throws Exception {
    List<String> alone = alertsWith(cluster, 1);
    List<String> paired = alertsWith(cluster, 2);
    require(alone.equals(paired), "the alerts differ");
    System.out.printf("split: the same %d alerts, with the same verdicts%n", alone.size());
  }

  private static List<String> alertsWith(BenchmarkCluster cluster, int copies) throws Exception {
    try (BenchmarkInstallation site = cluster.install();
        LoadGenerator load = new LoadGenerator(site.kafka)) {
      List<ServerProcess> monitors = new ArrayList<>();
      List<ServerProcess> revalidators = new ArrayList<>();
      while (monitors.size() < copies) {
        revalidators.add(site.start("revalidator"));
        monitors.add(site.start("monitor"));
      }
      while (each(monitors, "monitor_partitions").stream()
          .anyMatch(n -> n * copies != PARTITIONS)) {
        Thread.sleep(100);
      }
      for (int number = 0; number < JOBS; number++) {
        // The same paths both times.
        simulateJob(load, number, site.folder.resolveSibling(number + ".nc"));
      }
      load.flush();
      while (each(revalidators, "verdicts_total").stream().mapToLong(n -> n).sum() < JOBS) {
        site.awaitMonitors();
      }
      site.awaitMonitors();
      System.out.printf(
          "split, %d of each: events %s, verdicts %s%n",
          copies, each(monitors, "events_total"), each(revalidators, "verdicts_total"));
      return alerts(site);
    }
  }

  private static void simulateJob(LoadGenerator load, int number, Path path) throws IOException {
    Job job = load.new Job("job-" + number);
    Key file = job.open(Family.NETCDF3, Files.write(path, EMPTY_NETCDF).toString());
    for (int write = 0; write < 100; write++) {
      job.tell(file, new RangeWrite(0L, (long) EMPTY_NETCDF.length, null, false));
    }
    boolean killed = number % 3 == 0;
    if (!killed) {
      job.tell(file, new Close(true));
    }
    job.end(killed);
  }

  private static List<Long> each(List<ServerProcess> servers, String metric) throws IOException {
    List<Long> values = new ArrayList<>();
    for (ServerProcess server : servers) {
      values.add(server.metric(metric));
    }
    return values;
  }

  private static List<String> alerts(BenchmarkInstallation site) {
    Map<String, Alert> latest = new HashMap<>();
    try (TopicReader reader = site.reader(site.kafka.alerts())) {
      reader.handle(
          site.kafka.alerts(), id -> true, record -> latest.put(record.key(), record.value()));
      reader.readToEnd();
    }
    return latest.values().stream()
        .map(a -> Arrays.asList(a.getKind(), a.getKey(), a.getState(), a.getVerdict()).toString())
        .sorted()
        .toList();
  }
}
