package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Measurements.median;
import static dev.chunkwatch.benchmarks.Measurements.require;
import static dev.chunkwatch.benchmarks.Measurements.secondsSince;
import static java.util.Objects.requireNonNull;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.benchmarks.LoadGenerator.Job;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;

/**
 * A backlog of chunk writes to 1,000 stores is read by a plain consumer that decodes it, and then
 * by a new monitor, which is timed from its "ready" line to its last commit. The consumer counts
 * with the faster of two passes. The monitor's first half includes the JIT compiler's warm-up.
 */
final class DrainBenchmark {
  private static final int ROUNDS = Integer.getInteger("rounds", 1);
  private static final Duration REQUEST_TIMEOUT = Duration.ofMinutes(1);

  private DrainBenchmark() {}

  static void measureFull(BenchmarkCluster cluster) throws Exception {
    measure(cluster, Integer.getInteger("records", 120_000), 100);
  }

  static void measureSingle(BenchmarkCluster cluster) throws Exception {
    measure(cluster, Integer.getInteger("records", 1_000_000), 1);
  }

  private static void measure(BenchmarkCluster cluster, int records, int perRecord)
      throws Exception {
    List<Double> plain = new ArrayList<>();
    List<Double> ours = new ArrayList<>();
    List<Double> warm = new ArrayList<>();
    List<Double> cpu = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      try (BenchmarkInstallation site = cluster.install();
          LoadGenerator load = new LoadGenerator(site.kafka)) {
        List<Job> jobs = load.startJobs(1000, 1);
        load.writeChunks(jobs, records, perRecord);
        long events = load.flush();
        plain.add(events / Math.min(secondsToDecode(site, events), secondsToDecode(site, events)));

        Map<TopicPartition, Long> end = site.endOfLog();
        ServerProcess monitor = site.start("monitor");
        long began = System.nanoTime();
        double used = monitor.cpuSeconds();
        long half;
        while ((half = monitor.metric("events_total")) < events / 2) {
          Thread.sleep(500);
        }
        long halfway = System.nanoTime();
        site.awaitCommit(end);
        warm.add((events - half) / secondsSince(halfway));
        ours.add(events / secondsSince(began));
        cpu.add((monitor.cpuSeconds() - used) * 1e6 / records);
        load.requireTakenBy(monitor);
        requireDigests(site, jobs.get(0));
      }
    }
    System.out.printf(
        "drain, %d events a record: %,.0f events/s, %.2f of a plain consumer's %,.0f;"
            + " %.2f in the second half; %.0f us of the monitor's CPU a record%n",
        perRecord,
        median(ours),
        median(ours) / median(plain),
        median(plain),
        median(warm) / median(plain),
        median(cpu));
  }

  /**
   * Ends the job and asks for a check of its store, which must carry a digest for each of its
   * chunks.
   */
  private static void requireDigests(BenchmarkInstallation site, Job job) {
    Key store = job.targets.get(0);
    AtomicLong digests = new AtomicLong();
    job.end(false);
    job.askForCheck(store);
    try (TopicReader reader = site.reader(site.kafka.requests())) {
      reader.handle(
          site.kafka.requests(),
          store.toString()::equals,
          record -> {
            if (requireNonNull(record.value()).getBody() instanceof DigestPage page) {
              digests.addAndGet(page.getChanges().size());
            }
          });
      require(
          reader.readUntil(
              () -> digests.get() == job.chunks(), MonotonicClock.after(REQUEST_TIMEOUT)),
          "the monitor did not keep each digest");
    }
  }

  private static double secondsToDecode(BenchmarkInstallation site, long events) {
    Topic<Envelope> log = site.kafka.events();
    AtomicLong read = new AtomicLong();
    try (TopicReader reader = site.reader(log)) {
      reader.handle(
          log,
          key -> true,
          record ->
              read.addAndGet(
                  ((Batch) requireNonNull(record.value()).getBody()).getEvents().size()));
      long began = System.nanoTime();
      reader.readUntil(() -> read.get() >= events, Instant.MAX);
      return secondsSince(began);
    }
  }
}
