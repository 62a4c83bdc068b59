package dev.chunkwatch.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.benchmarks.LoadGenerator.Job;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** What an event costs a monitor's CPU as its state grows tenfold, in the default 1 GB heap. */
final class ScaleBenchmark {
  private static final int PER_RECORD = 100;
  private static final int MILLION = 1_000_000;

  /** The simulated nodes send heartbeats only now and then. */
  private static final String NO_AGENT_TIMEOUT = "agent-lost.after=1d";

  private ScaleBenchmark() {}

  private interface Work {
    void send();
  }

  /** Each node has 100 stores open, and 10 million chunk writes go to any of them. */
  static void measureTargets(BenchmarkCluster cluster) throws Exception {
    double small = costWithNodes(cluster, 1000);
    double large = costWithNodes(cluster, 10_000);
    System.out.printf("scale: an event costs %.2f times as much%n", large / small);
  }

  private static double costWithNodes(BenchmarkCluster cluster, int nodes) throws Exception {
    try (BenchmarkInstallation site = cluster.install(NO_AGENT_TIMEOUT);
        LoadGenerator load = new LoadGenerator(site.kafka)) {
      ServerProcess monitor = site.start("monitor");
      List<Job> jobs = new ArrayList<>();
      double opening =
          cpuSecondsFor(() -> jobs.addAll(load.startJobs(nodes, 100)), load, site, monitor);
      double beating =
          cpuSecondsFor(
              () -> {
                for (int beats = 0; beats < MILLION / 5; beats += nodes) {
                  jobs.forEach(Job::beat);
                }
              },
              load,
              site,
              monitor);
      // The first writes warm the compiler, and give RocksDB time to compact what the opens wrote.
      cpuSecondsFor(() -> load.writeChunks(jobs, 30_000, PER_RECORD), load, site, monitor);
      double writing =
          cpuSecondsFor(() -> load.writeChunks(jobs, 100_000, PER_RECORD), load, site, monitor);
      load.requireTakenBy(monitor);
      System.out.printf(
          "scale, %,d nodes and %,d targets: %.2f us an event, %.0f us a heartbeat,"
              + " %.0f us an open; %,d MB resident%n",
          nodes,
          nodes * 100,
          writing / 10,
          beating * 5,
          opening * MILLION / nodes / 100,
          monitor.maxResidentMegabytes());
      return writing / 10;
    }
  }

  /**
   * Stores of one and of ten million chunks take turns, and their digests are then sent for a
   * check.
   */
  static void measureStore(BenchmarkCluster cluster) throws Exception {
    try (BenchmarkInstallation site = cluster.install(NO_AGENT_TIMEOUT);
        LoadGenerator load = new LoadGenerator(site.kafka);
        TopicReader requests = site.reader(site.kafka.requests())) {
      ServerProcess monitor = site.start("monitor");
      // The first warms the compiler.
      for (int millions : List.of(10, 1, 10, 1, 10)) {
        Job job = load.new Job("job-" + load.flush());
        Key store = job.openStore();
        Work writes =
            () -> {
              for (int chunks = 0; chunks < millions * MILLION; chunks += PER_RECORD) {
                job.writeChunks(store, PER_RECORD);
              }
            };
        double writing = cpuSecondsFor(writes, load, site, monitor);
        double before = monitor.cpuSeconds();
        job.end(false);
        long digests = digestsBeforeRequest(site, requests);
        Measurements.require(digests == (long) millions * MILLION, "digests were given up");
        double ending = monitor.cpuSeconds() - before;
        System.out.printf(
            "store of %d million chunks: %.2f us an event, and %.1f s to send its digests; %,d MB resident%n",
            millions, writing / millions, ending, monitor.maxResidentMegabytes());
      }
      load.requireTakenBy(monitor);
    }
  }

  private static long digestsBeforeRequest(BenchmarkInstallation site, TopicReader requests) {
    AtomicLong digests = new AtomicLong();
    AtomicBoolean requested = new AtomicBoolean();
    requests.handle(
        site.kafka.requests(),
        key -> !requested.get(),
        record -> {
          if (requireNonNull(record.value()).getBody() instanceof DigestPage page) {
            digests.addAndGet(page.getChanges().size());
          } else {
            requested.set(true);
          }
        });
    requests.readUntil(requested::get, Instant.MAX);
    return digests.get();
  }

  private static double cpuSecondsFor(
      Work work, LoadGenerator load, BenchmarkInstallation site, ServerProcess monitor)
      throws Exception {
    double before = monitor.cpuSeconds();
    work.send();
    load.flush();
    site.awaitMonitors();
    return monitor.cpuSeconds() - before;
  }
}
