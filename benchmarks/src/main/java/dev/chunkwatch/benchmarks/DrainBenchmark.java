package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Measurements.median;
import static dev.chunkwatch.benchmarks.Measurements.secondsSince;
import static java.util.Objects.requireNonNull;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;

/**
 * A backlog of chunk writes to 1,000 stores is read by a plain consumer that decodes it, and then
 * by a new monitor, which is timed from its "ready" line to its last commit. The first half
 * includes the JIT compiler's warm-up.
 */
final class DrainBenchmark {
  private static final int ROUNDS = Integer.getInteger("rounds", 3);
  private static final int RECORDS = Integer.getInteger("records", 200_000);
  private static final int PER_RECORD = Integer.getInteger("events", 100);

  private DrainBenchmark() {}

  static void measure(BenchmarkCluster cluster) throws Exception {
    List<Double> plain = new ArrayList<>();
    List<Double> ours = new ArrayList<>();
    List<Double> warm = new ArrayList<>();
    List<Double> cpu = new ArrayList<>();
    long bytes = 0;
    for (int round = 0; round < ROUNDS; round++) {
      try (BenchmarkInstallation site = cluster.install();
          LoadGenerator load = new LoadGenerator(site.kafka)) {
        load.countBytes();
        load.writeChunks(load.startJobs(1000, 1), RECORDS, PER_RECORD);
        long events = load.flush();
        bytes = load.bytes() / RECORDS;
        plain.add(events / secondsToDecode(site, events));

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
        cpu.add((monitor.cpuSeconds() - used) * 1e6 / RECORDS);
        load.requireTakenBy(monitor);
      }
    }
    System.out.printf(
        "drain, %d events a record: %,.0f events/s, %.2f of a plain consumer's %,.0f;"
            + " %,.0f in the second half; %.0f us of the monitor's CPU and %,d bytes a record%n",
        PER_RECORD,
        median(ours),
        median(ours) / median(plain),
        median(plain),
        median(warm),
        median(cpu),
        bytes);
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
