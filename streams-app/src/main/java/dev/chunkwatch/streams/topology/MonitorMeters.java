package dev.chunkwatch.streams.topology;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.streams.KafkaStreams;

/** What a monitor counts. Work that is done again after a lost transaction counts again. */
final class MonitorMeters {
  private static final int MAX_DROPPING_WRITERS = 100_000;

  final RestingPartitions resting = new RestingPartitions();

  private final MeterRegistry registry;
  private final Counter events;
  private final Counter dropped;
  private final Counter deadLetters;

  /** By partition: the timestamp of the last record. */
  private final Map<Integer, Long> reached = new ConcurrentHashMap<>();

  /**
   * By writer: its last count of dropped events, since each report gives the writer's total so far.
   */
  private final Map<String, Long> droppedSoFar = new ConcurrentHashMap<>();

  private volatile long workedAt;

  MonitorMeters(MeterRegistry registry) {
    this.registry = registry;
    events = counter("events", "Events read from the log").register(registry);
    dropped = counter("dropped.events", "Events that capture had to drop").register(registry);
    deadLetters = counter("dead.letters", "Records that could not be used").register(registry);
    Gauge.builder("chunkwatch.monitor.lag", () -> age().toMillis() / 1000.0)
        .baseUnit("seconds")
        .description("How far the monitor is behind, in the partition where that is furthest")
        .register(registry);
    Gauge.builder("chunkwatch.monitor.partitions", reached::size)
        .description("Partitions of the log that this monitor works on")
        .register(registry);
  }

  void readLagFrom(KafkaStreams streams) {
    Gauge.builder("chunkwatch.monitor.lag.records", () -> unread(streams))
        .description("Records of the log not yet read")
        .register(registry);
  }

  /** This passes a few seconds only if the monitor is behind. */
  private Duration age() {
    long now = System.currentTimeMillis();
    long oldest = reached.keySet().stream().mapToLong(this::readUpTo).min().orElse(now);
    return Duration.ofMillis(Math.max(0, now - oldest));
  }

  /** The time before which the partition has no unread record. */
  long readUpTo(int partition) {
    return Math.max(reached.getOrDefault(partition, 0L), resting.seenAt(partition));
  }

  void reached(int partition, long timestamp) {
    reached.put(partition, timestamp);
    workedAt = System.nanoTime();
  }

  boolean isSilentFor(Duration time) {
    long since = System.currentTimeMillis() - time.toMillis();
    return !reached.isEmpty()
        && System.nanoTime() - workedAt > time.toNanos()
        && reached.keySet().stream().anyMatch(partition -> resting.seenAt(partition) < since);
  }

  void left(int partition) {
    reached.remove(partition);
    resting.remove(partition);
  }

  void deadLetter() {
    deadLetters.increment();
  }

  void applied(Key key, Object body, List<EngineOutput> outputs) {
    if (body instanceof Batch batch) {
      events.increment(batch.getEvents().size());
      if (key.kind() == Key.Kind.JOB) {
        batch.getEvents().forEach(event -> countDrop(batch, event));
      }
    }
    for (EngineOutput output : outputs) {
      if (output instanceof EngineOutput.AlertChange change) {
        count(change.alert());
      }
    }
  }

  private void countDrop(Batch batch, Event event) {
    if (event.getBody() instanceof Drop drop) {
      if (droppedSoFar.size() > MAX_DROPPING_WRITERS) {
        droppedSoFar.clear();
      }
      String writer = batch.getWriter().getId();
      long before = Objects.requireNonNullElse(droppedSoFar.get(writer), 0L);
      if (drop.getCount() > before) {
        droppedSoFar.put(writer, drop.getCount());
        dropped.increment((double) (drop.getCount() - before));
      }
    }
  }

  private void count(Alert alert) {
    counter("alert.changes", "Times that an alert has fired, changed or resolved")
        .tag("kind", alert.getKind())
        .tag("severity", AlertJson.word(alert.getSeverity()))
        .tag("state", AlertJson.word(alert.getState()))
        .register(registry)
        .increment();
  }

  private static Counter.Builder counter(String name, String description) {
    return Counter.builder("chunkwatch." + name).description(description);
  }

  private static double unread(KafkaStreams streams) {
    return streams.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("records-lag"))
        .filter(
            metric -> !metric.metricName().tags().getOrDefault("client-id", "").contains("restore"))
        .mapToDouble(metric -> ((Number) metric.metricValue()).doubleValue())
        .filter(Double::isFinite)
        .sum();
  }
}
