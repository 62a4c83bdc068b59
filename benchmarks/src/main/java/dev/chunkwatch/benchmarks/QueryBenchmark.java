package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Measurements.median;
import static dev.chunkwatch.benchmarks.Measurements.require;
import static dev.chunkwatch.benchmarks.Measurements.secondsSince;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Times whole commands about one job and one store, at one and at ten times a site's history: on
 * the console's own host, with only a client file, and with no console at all. The history is
 * written straight to the monitor's topics. Each of its jobs has ten files with three states each,
 * and one alert.
 */
final class QueryBenchmark {
  private static final int JOBS = Integer.getInteger("jobs", 10_000);
  private static final int FILES_A_JOB = 10;
  private static final int STATES_A_FILE = 3;
  private static final int RUNS = Integer.getInteger("runs", 5);
  private static final String EMPTY_GROUP = "{\"zarr_format\": 3, \"node_type\": \"group\"}";

  private QueryBenchmark() {}

  static void measure(BenchmarkCluster cluster) throws Exception {
    for (int jobs : List.of(JOBS, 10 * JOBS)) {
      try (BenchmarkInstallation site = cluster.install()) {
        writeHistory(site.kafka, jobs);
        site.start("monitor");
        site.start("revalidator");
        Path store = runJob(site);
        System.out.printf("%,d jobs and %,d files of history%n", jobs, jobs * FILES_A_JOB);
        System.out.println("  with no console:         " + timeCommands(site, store, false));
        long began = System.nanoTime();
        ServerProcess console = site.start("console");
        double startSeconds = secondsSince(began);
        double startCpu = console.cpuSeconds();
        System.out.println("  with the console's socket: " + timeCommands(site, store, true));
        System.out.println("  with only a client file: " + timeCommands(site, store, false));
        System.out.printf(
            "  the console built its index in %.0f s (%.0f s of CPU), and took %d MB%n",
            startSeconds, startCpu, console.maxResidentMegabytes());
      }
    }
  }

  private static String timeCommands(BenchmarkInstallation site, Path store, boolean socket)
      throws Exception {
    Path data = site.folder.resolve(socket ? "data" : "data-elsewhere");
    return "status %s, alerts %s, revalidate %s"
        .formatted(
            time(site, data, store.toString(), "status", "--job", "asked"),
            time(site, data, "job-7/0.nc", "alerts", "--job", "job-7"),
            time(site, data, store.toString(), "revalidate", store.toString()));
  }

  private static String time(
      BenchmarkInstallation site, Path data, String expected, String... words) throws Exception {
    List<Double> seconds = new ArrayList<>();
    double cpuBefore = cpuSecondsOfEndedChildren();
    while (seconds.size() < RUNS) {
      long began = System.nanoTime();
      ProcessBuilder command = site.command(words).redirectErrorStream(true);
      command.environment().put("CHUNKWATCH_DATA", data.toString());
      Process process = command.start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      require(process.waitFor() == 0 && output.contains(expected), "a wrong answer: " + output);
      seconds.add(secondsSince(began));
    }
    double cpu = (cpuSecondsOfEndedChildren() - cpuBefore) / RUNS;
    return "%.2f s (%.2f s of CPU)".formatted(median(seconds), cpu);
  }

  /** The fields cutime and cstime of proc(5), which count hundredths of a second. */
  private static double cpuSecondsOfEndedChildren() throws IOException {
    String stat = Files.readString(Path.of("/proc/self/stat"));
    String[] fromState = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    return (Long.parseLong(fromState[13]) + Long.parseLong(fromState[14])) / 100.0;
  }

  private static Path runJob(BenchmarkInstallation site) throws Exception {
    Path store = Files.createDirectory(site.folder.resolve("asked.zarr")).toRealPath();
    Files.writeString(store.resolve("zarr.json"), EMPTY_GROUP);
    try (LoadGenerator load = new LoadGenerator(site.kafka)) {
      LoadGenerator.Job job = load.new Job("asked");
      job.tell(job.open(Family.ZARR, store.toString()), new Close(true));
      job.end(false);
      load.flush();
    }
    site.awaitMonitors();
    return store;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback has the failure.
  private static void writeHistory(KafkaCluster kafka, int jobs) throws Exception {
    Instant time = Instant.now().minus(Duration.ofHours(1));
    // With more in flight, a new partition may take a later batch and refuse the first for good.
    Map<String, ?> settings =
        Map.of("batch.size", 65536, "max.in.flight.requests.per.connection", 1);
    AtomicReference<Exception> failure = new AtomicReference<>();
    try (Producer<String, byte[]> producer = kafka.producer(settings)) {
      int partitions = producer.partitionsFor(kafka.topics().jobs()).size();
      for (int number = 0; number < jobs; number++) {
        String job = "job-" + number;
        for (ProducerRecord<String, byte[]> record : recordsOf(kafka, job, time)) {
          Integer partition =
              record.topic().equals(kafka.topics().jobs())
                  ? Topics.partitionOf(job, partitions)
                  : null;
          producer.send(
              new ProducerRecord<>(
                  record.topic(), partition, time.toEpochMilli(), record.key(), record.value()),
              (place, error) -> failure.compareAndSet(null, error));
        }
      }
    }
    require(failure.get() == null, "Kafka refused a record: " + failure.get());
  }

  private static List<ProducerRecord<String, byte[]>> recordsOf(
      KafkaCluster kafka, String job, Instant time) {
    List<ProducerRecord<String, byte[]>> records = new ArrayList<>();
    Topic<JobRecord> jobs = kafka.jobs();
    JobState ended = JobState.newBuilder().setActiveRuns(0).setFirstOffset(0).build();
    records.add(jobs.record(job, new JobRecord(ended)));
    String folder = "/lustre/project/campaign/" + job;
    for (int file = 0; file < FILES_A_JOB; file++) {
      String path = folder + "/" + file + ".nc";
      String key = Key.target(null, path).toString();
      JobTarget written = new JobTarget(key, true, time, null);
      records.add(jobs.record(Topics.jobTargetKey(job, key), new JobRecord(written)));
      Verdict verdict =
          Verdict.newBuilder()
              .setRequest(job)
              .setPath(path)
              .setFormat("netcdf4")
              .setOutcome(Outcome.INTACT)
              .setCheckedAt(time)
              .build();
      for (long state = 1; state <= STATES_A_FILE; state++) {
        Verdict last = state == STATES_A_FILE ? verdict : null;
        records.add(
            kafka
                .files()
                .record(
                    key,
                    new FileState(
                        path, null, job, 0, false, state, 0L, last, List.of(), time, job, List.of(),
                        null, null, null, 0L, null)));
      }
    }
    Alert alert =
        Alert.newBuilder()
            .setId("alert-" + job)
            .setKind(AlertKind.UNFLUSHED_SWMR.id())
            .setSeverity(Severity.WARNING)
            .setState(AlertState.RESOLVED)
            .setJob(job)
            .setPath(folder + "/0.nc")
            .setSummary("A writer has not flushed its data for a while.")
            .setAdvice("Flush after each block.")
            .setEvidence("{\"unflushed_bytes\":262144}")
            .setIncident("incident-" + job)
            .setFiredAt(time)
            .setUpdatedAt(time)
            .build();
    records.add(kafka.alerts().record(alert.getId(), alert));
    return records;
  }
}
