package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Measurements.percentile;
import static dev.chunkwatch.benchmarks.Measurements.require;
import static dev.chunkwatch.benchmarks.Measurements.secondsSince;
import static java.util.Objects.requireNonNull;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.benchmarks.LoadGenerator.Job;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;

/**
 * Real writers are killed while 1,000 simulated nodes send 50,000 events a second, ten to a record.
 * Each kill is timed until its alert is committed. The baseline is a bare topology, exactly once
 * with commits every 100 ms, timed until it has passed on the writer's end. Each has its own
 * topics, and they take turns at the load and the kills.
 */
final class LatencyBenchmark {
  private static final int WAVES = Integer.getInteger("waves", 1);
  private static final int KILLS_PER_WAVE = 30;
  private static final int NODES = 1000;
  private static final int RATE = 50_000;
  private static final int PER_RECORD = 10;
  private static final Duration REPORT_TIMEOUT = Duration.ofMinutes(1);

  /** The load runs this long before the first kill, since a monitor runs for months. */
  private static final Duration WARM_UP = Duration.ofSeconds(Integer.getInteger("warmup", 10));

  /** Chosen so that kills do not fall in step with the agent's rounds, the commits or the ticks. */
  private static final Duration KILL_INTERVAL = Duration.ofMillis(137);

  /** Simulated nodes are silent during the other side's turn. */
  private static final String NO_AGENT_TIMEOUT = "agent-lost.after=1d";

  private static final String BARE = "bare";
  private static final String WRITER =
      """
      import os, sys, time
      fd = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)
      os.write(fd, b"CDF\\1" + bytes(28))
      print(os.getpid(), flush=True)
      for _ in range(600):
          os.write(fd, bytes(512))
          time.sleep(0.1)
      """;

  private final BenchmarkInstallation site;
  private final LoadGenerator load;
  private final List<Job> jobs;
  private final TopicReader reader;

  /** When the first record about each killed writer's file was read. */
  private final Map<String, Long> arrivals = new HashMap<>();

  private final List<Double> delays = new ArrayList<>();
  private long eventsSent;
  private double secondsBusy;

  private LatencyBenchmark(BenchmarkInstallation site, LoadGenerator load, TopicReader reader)
      throws IOException {
    this.site = site;
    this.load = load;
    this.reader = reader;

    jobs = load.startJobs(NODES, 1);
    site.start("agent");
  }

  static void measure(BenchmarkCluster cluster) throws Exception {
    try (BenchmarkInstallation ours = cluster.install(NO_AGENT_TIMEOUT);
        BenchmarkInstallation theirs = cluster.install();
        BenchmarkInstallation output = cluster.install();
        KafkaStreams topology = bareTopology(theirs, output.kafka.events());
        LoadGenerator ourLoad = new LoadGenerator(ours.kafka);
        LoadGenerator theirLoad = new LoadGenerator(theirs.kafka);
        TopicReader alerts = ours.reader(ours.kafka.alerts());
        TopicReader ends = output.reader(output.kafka.events())) {
      ours.start("monitor");
      topology.start();
      LatencyBenchmark monitor = new LatencyBenchmark(ours, ourLoad, alerts);
      alerts.handle(
          ours.kafka.alerts(),
          id -> true,
          record -> monitor.noteAlert(requireNonNull(record.value())));
      LatencyBenchmark bare = new LatencyBenchmark(theirs, theirLoad, ends);
      ends.handle(
          output.kafka.events(),
          key -> true,
          record -> bare.noteArrival(Key.parse(record.key()).path()));
      for (LatencyBenchmark side : List.of(bare, monitor)) {
        side.underLoad(() -> Thread.sleep(WARM_UP.toMillis()));
      }
      for (int wave = 0; wave < WAVES; wave++) {
        for (LatencyBenchmark side :
            wave % 2 == 0 ? List.of(monitor, bare) : List.of(bare, monitor)) {
          side.underLoad(side::timeWave);
        }
      }
      monitor.report("monitor");
      bare.report("bare topology");
      System.out.printf(
          "latency: the monitor's p99 is %.1f times the bare topology's%n",
          percentile(monitor.delays, 99) / percentile(bare.delays, 99));
    }
  }

  private interface Turn {
    void take() throws Exception;
  }

  private void underLoad(Turn turn) throws Exception {
    AtomicBoolean over = new AtomicBoolean();
    FutureTask<Void> busy = new FutureTask<>(() -> keepBusy(over), null);
    new Thread(busy).start();
    try {
      turn.take();
    } finally {
      over.set(true);
    }
    busy.get();
  }

  private void keepBusy(AtomicBoolean over) {
    long before = load.flush();
    long began = System.nanoTime();
    for (long records = 0, beats = 0; !over.get(); LockSupport.parkNanos(5_000_000)) {
      double seconds = secondsSince(began);
      long due = (long) (seconds * RATE / PER_RECORD);
      load.writeChunks(jobs, due - records, PER_RECORD);
      records = due;
      for (; beats < seconds * NODES; beats++) {
        jobs.get((int) (beats % NODES)).beat();
      }
    }
    eventsSent += load.flush() - before;
    secondsBusy += secondsSince(began);
  }

  private void timeWave() throws Exception {
    Map<String, ProcessHandle> writers = new HashMap<>();
    List<Process> runs = new ArrayList<>();
    while (runs.size() < KILLS_PER_WAVE) {
      String name = "killed-" + (delays.size() + runs.size());
      String file = site.folder.toRealPath().resolve(name + ".nc").toString();
      Process run = site.command("run", "--job", name, "--", "python3", "-c", WRITER, file).start();
      runs.add(run);
      long pid = Long.parseLong(run.inputReader().readLine());
      writers.put(file, ProcessHandle.of(pid).orElseThrow());
    }
    FutureTask<Boolean> heard =
        new FutureTask<>(
            () ->
                reader.readUntil(
                    () -> arrivals.keySet().containsAll(writers.keySet()),
                    MonotonicClock.after(REPORT_TIMEOUT)));
    new Thread(heard).start();
    Map<String, Long> killedAt = new HashMap<>();
    for (Map.Entry<String, ProcessHandle> writer : writers.entrySet()) {
      Thread.sleep(KILL_INTERVAL.toMillis());
      killedAt.put(writer.getKey(), System.nanoTime());
      writer.getValue().destroyForcibly();
    }
    for (Process run : runs) {
      require(run.waitFor() == 137, "a writer was not killed");
    }
    require(heard.get(), "a kill went unreported");
    killedAt.forEach(
        (file, killed) -> delays.add((requireNonNull(arrivals.get(file)) - killed) / 1e9));
  }

  private void noteAlert(Alert alert) {
    if (alert.getKind().equals("missing-close")) {
      noteArrival(alert.getPath());
    }
  }

  private void noteArrival(String path) {
    arrivals.putIfAbsent(path, System.nanoTime());
  }

  private void report(String what) {
    System.out.printf(
        "latency, %s at %,.0f events/s: %s%s%n",
        what,
        eventsSent / secondsBusy,
        summary(delays),
        WAVES == 1
            ? ""
            : "; after the first wave, " + summary(delays.subList(KILLS_PER_WAVE, delays.size())));
  }

  private static String summary(List<Double> delays) {
    return "median %.2f s, p99 %.2f s, worst %.2f s of %d kills"
        .formatted(
            percentile(delays, 50), percentile(delays, 99), percentile(delays, 100), delays.size());
  }

  private static KafkaStreams bareTopology(BenchmarkInstallation site, Topic<Envelope> output) {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(site.kafka.topics().events(), Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .filter((key, value) -> key.endsWith(".nc") && isEnd(site, value))
        .to(output.name(), Produced.with(Serdes.String(), Serdes.ByteArray()));
    Map<String, Object> config =
        Map.of(
            StreamsConfig.APPLICATION_ID_CONFIG,
            BARE,
            StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
            StreamsConfig.EXACTLY_ONCE_V2,
            StreamsConfig.STATE_DIR_CONFIG,
            site.folder.resolve(BARE).toString());
    return new KafkaStreams(builder.build(), site.kafka.clientWith(config));
  }

  private static boolean isEnd(BenchmarkInstallation site, byte[] value) {
    return site.kafka.events().decode(value).getBody() instanceof Batch batch
        && batch.getEvents().stream().anyMatch(event -> event.getBody() instanceof WriterEnd);
  }
}
