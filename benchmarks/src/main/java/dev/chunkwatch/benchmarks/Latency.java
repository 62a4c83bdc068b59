package dev.chunkwatch.benchmarks;

import static dev.chunkwatch.benchmarks.Figures.percentile;
import static dev.chunkwatch.benchmarks.Figures.require;
import static dev.chunkwatch.benchmarks.Figures.secondsSince;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.benchmarks.Load.Job;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.jspecify.annotations.Nullable;

/**
 * Real writers are killed while simulated ones send 50,000 events a second, ten to a record. Each
 * kill is timed until its alert is committed. Then a bare topology takes the monitor's place,
 * exactly once with commits every 100 ms, and each is timed until it has passed on the writer's
 * end.
 */
final class Latency {
  private static final int WAVES = 10;
  private static final int KILLS_A_WAVE = 30;
  private static final int RATE = 50_000;
  private static final int PER_RECORD = 10;

  /** A monitor runs for months, and its first minute goes to the compiler. */
  private static final Duration WARM_UP = Duration.ofMinutes(1);

  /** No divisor of the periods of agent, monitor or ticks. */
  private static final Duration BETWEEN_KILLS = Duration.ofMillis(137);

  private static final String BARE = "bare";
  private static final String WRITER =
      """
      import os, sys
      os.write(os.open(sys.argv[1], os.O_RDWR | os.O_CREAT), b"CDF\\1" + bytes(28))
      print(os.getpid(), flush=True)
      sys.stdin.read()
      """;

  private final Installation site;
  private final Map<String, Long> killedAt = new ConcurrentHashMap<>();
  private volatile boolean over;

  private Latency(Installation site) {
    this.site = site;
  }

  static void measure(Cluster cluster) throws Exception {
    try (Installation site = cluster.install()) {
      site.start("monitor");
      Latency latency = new Latency(site);
      latency.time("monitor", site.kafka.topics().alerts(), latency::unclosedPath);
    }
    try (Installation site = cluster.install()) {
      Latency latency = new Latency(site);
      try (KafkaStreams bare = latency.bareTopology()) {
        bare.start();
        latency.time("bare topology", BARE, record -> Key.parse(record.key()).path());
      }
    }
  }

  private void time(
      String what, String topic, Function<ConsumerRecord<String, byte[]>, @Nullable String> pathOf)
      throws Exception {
    site.start("agent");
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      Future<Double> rate = threads.submit(this::keepBusy);
      Future<List<Double>> delays = threads.submit(() -> delays(topic, pathOf));
      Thread.sleep(WARM_UP.toMillis());
      for (int wave = 0; wave < WAVES; wave++) {
        killWave(wave);
      }
      List<Double> all = delays.get(1, TimeUnit.MINUTES);
      over = true;
      report(what, all, rate.get());
    } finally {
      over = true;
      threads.shutdownNow();
    }
  }

  private static void report(String what, List<Double> delays, double rate) {
    System.out.printf(
        "latency, %s: median %.2f s, p99 %.2f s, worst %.2f s of %d kills, at %,.0f events/s%n",
        what,
        percentile(delays, 50),
        percentile(delays, 99),
        percentile(delays, 100),
        delays.size(),
        rate);
  }

  private void killWave(int wave) throws IOException, InterruptedException {
    Map<String, ProcessHandle> writers = new HashMap<>();
    List<Process> runs = new ArrayList<>();
    while (runs.size() < KILLS_A_WAVE) {
      String name = "killed-" + wave + "-" + runs.size();
      String file = site.folder.toRealPath().resolve(name + ".nc").toString();
      Process run = site.command("run", "--job", name, "--", "python3", "-c", WRITER, file).start();
      runs.add(run);
      long pid = Long.parseLong(run.inputReader().readLine());
      writers.put(file, ProcessHandle.of(pid).orElseThrow());
    }
    for (Map.Entry<String, ProcessHandle> writer : writers.entrySet()) {
      Thread.sleep(BETWEEN_KILLS.toMillis());
      killedAt.put(writer.getKey(), System.nanoTime());
      writer.getValue().destroyForcibly();
    }
    for (Process run : runs) {
      require(run.waitFor() == 137, "a writer was not killed");
    }
  }

  private double keepBusy() {
    try (Load load = new Load(site.kafka)) {
      List<Job> jobs = load.startJobs(1000, 1);
      long began = System.nanoTime();
      for (long sent = 0; !over; LockSupport.parkNanos(5_000_000)) {
        long due = (long) (secondsSince(began) * RATE / PER_RECORD);
        load.writeChunks(jobs, due - sent, PER_RECORD);
        sent = due;
      }
      return load.flush() / secondsSince(began);
    }
  }

  private @Nullable String unclosedPath(ConsumerRecord<String, byte[]> record) {
    Alert alert = site.kafka.alerts().decode(record.value());
    return alert.getKind().equals("missing-close") ? alert.getPath() : null;
  }

  private List<Double> delays(
      String topic, Function<ConsumerRecord<String, byte[]>, @Nullable String> pathOf) {
    Map<String, Double> delays = new HashMap<>();
    try (Consumer<String, byte[]> reader = site.reader(topic)) {
      while (delays.size() < WAVES * KILLS_A_WAVE && !over) {
        for (ConsumerRecord<String, byte[]> record : reader.poll(Duration.ofSeconds(1))) {
          String path = pathOf.apply(record);
          Long killed = path == null ? null : killedAt.get(path);
          if (killed != null) {
            delays.putIfAbsent(path, secondsSince(killed));
          }
        }
      }
    }
    return List.copyOf(delays.values());
  }

  private KafkaStreams bareTopology() throws Exception {
    try (Admin admin = site.kafka.admin()) {
      admin.createTopics(List.of(new NewTopic(BARE, 1, (short) 1))).all().get();
    }
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(site.kafka.topics().events(), Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .filter((key, value) -> key.endsWith(".nc") && isEnd(value))
        .to(BARE, Produced.with(Serdes.String(), Serdes.ByteArray()));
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

  private boolean isEnd(byte[] value) {
    return site.kafka.events().decode(value).getBody() instanceof Batch batch
        && batch.getEvents().stream().anyMatch(event -> event.getBody() instanceof WriterEnd);
  }
}
