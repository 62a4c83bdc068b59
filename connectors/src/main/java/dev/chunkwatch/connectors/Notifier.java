package dev.chunkwatch.connectors;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.delivery.DestinationConsumer;
import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Role;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Delivers alerts to each destination at least once, on a thread of that destination's own. */
public final class Notifier implements Role {
  private static final Duration FAREWELL = Duration.ofSeconds(3);

  private final CountDownLatch closed = new CountDownLatch(1);
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<DestinationConsumer> couriers;

  /** Starts it, and returns at once. A broker or topic that is not there yet is waited for. */
  public Notifier(KafkaCluster kafka, AlertDestinations outlets, MeterRegistry meters) {
    couriers =
        outlets.all().stream()
            .map(outlet -> new DestinationConsumer(kafka, outlet, meters, closed, failure))
            .toList();
    for (Severity severity : Severity.values()) {
      Gauge.builder("chunkwatch.alerts.firing", () -> firing(severity))
          .description("Alerts that fire; 0 on a notifier that only stands by")
          .tag("severity", AlertJson.word(severity))
          .register(meters);
    }
    couriers.forEach(threads::execute);
  }

  /** A destination that is down does not make the notifier unready. */
  @Override
  public boolean isReady() {
    return couriers.stream().allMatch(DestinationConsumer::isReady);
  }

  @Override
  public boolean isBusy() {
    return couriers.stream().anyMatch(DestinationConsumer::isBusy);
  }

  @Override
  public CompletableFuture<Throwable> failure() {
    return failure;
  }

  /** Gives messages that are on their way a moment to arrive, so that they are not sent twice. */
  @Override
  public void close() {
    closed.countDown();
    threads.shutdown();
    try {
      if (!threads.awaitTermination(FAREWELL.toMillis(), TimeUnit.MILLISECONDS)) {
        threads.shutdownNow();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private long firing(Severity severity) {
    return couriers.stream().mapToLong(courier -> courier.firing(severity)).max().orElse(0);
  }
}
