package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Measurements.median;
import static dev.chunkwatch.benchmarks.Measurements.require;
import static dev.chunkwatch.benchmarks.Measurements.secondsSince;

import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.benchmarks.LoadGenerator.Job;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Times the replay of one job in a log of 10 million events. Jobs of 10,000 events run 20 at a
 * time, and delete their file. Two are killed with files open: "short" runs amid the others, and
 * "long" from the first record to the last, with files in every partition.
 */
final class ReplayBenchmark {
  private static final int PER_RECORD = 100;
  private static final int RECORDS_PER_JOB = 100;
  private static final int AT_A_TIME = 20;
  private static final int WAVES = 50;
  private static final int RUNS = 5;

  private ReplayBenchmark() {}

  static void measure(BenchmarkCluster cluster) throws Exception {
    try (BenchmarkInstallation site = cluster.install();
        LoadGenerator load = new LoadGenerator(site.kafka)) {
      ServerProcess monitor = site.start("monitor");
      fill(load);
      long events = load.flush();
      site.awaitMonitors();
      load.requireTakenBy(monitor);
      for (String job : List.of("short", "long")) {
        List<String> live = alerts(site, "alerts", job);
        List<Double> seconds = new ArrayList<>();
        while (seconds.size() < RUNS) {
          long began = System.nanoTime();
          require(!live.isEmpty() && live.equals(alerts(site, "replay", job)), "the alerts differ");
          seconds.add(secondsSince(began));
        }
        System.out.printf(
            "replay of the %s job among %,d events: %.1f s, with its %d alerts as live%n",
            job, events, median(seconds), live.size());
      }
    }
  }

  private static List<String> alerts(BenchmarkInstallation site, String command, String job)
      throws IOException {
    Process process = site.command(command, "--job", job, "--json").start();
    return process.inputReader().lines().sorted().toList();
  }

  private static void fill(LoadGenerator load) {
    Job longJob = start(load, "long", 50);
    for (int wave = 0; wave < WAVES; wave++) {
      List<Job> jobs = new ArrayList<>();
      while (jobs.size() < AT_A_TIME) {
        boolean middle = wave == WAVES / 2 && jobs.isEmpty();
        jobs.add(start(load, middle ? "short" : "job-" + wave + "-" + jobs.size(), 1));
      }
      for (int record = 0; record < RECORDS_PER_JOB; record++) {
        for (Job job : jobs) {
          write(job, record);
        }
        if (record % 10 == 0) {
          write(longJob, (wave * RECORDS_PER_JOB + record) / 10);
        }
      }
      for (Job job : jobs) {
        boolean killed = job.name.equals("short");
        if (!killed) {
          job.tell(job.targets.get(0), new Close(true), new Remove());
        }
        job.end(killed);
      }
    }
    longJob.end(true);
  }

  private static Job start(LoadGenerator load, String name, int files) {
    Job job = load.new Job(name);
    for (int file = 0; file < files; file++) {
      job.tell(job.open(Family.HDF5, "/nonexistent/" + name + "/" + file + ".h5"), new SwmrStart());
    }
    return job;
  }

  private static void write(Job job, int record) {
    Object[] bodies = new Object[PER_RECORD];
    for (int i = 0; i < PER_RECORD; i += 2) {
      long offset = ((long) record * PER_RECORD + i) * 32768;
      bodies[i] = i == PER_RECORD / 2 ? new Flush(0L) : new DataWrite(65536L);
      bodies[i + 1] =
          new RangeWrite(offset, 65536L, Long.hashCode(offset * 0x9e3779b97f4a7c15L), false);
    }
    Key file = job.targets.get(record % job.targets.size());
    job.tell(file, bodies);
  }
}
