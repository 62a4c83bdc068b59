package dev.chunkwatch.connectors;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.delivery.DestinationConsumer;
import dev.chunkwatch.connectors.delivery.SilenceFeed;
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

/** Delivers alerts to each destination at least once, with one thread for each. */
public final class Notifier implements Role {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

  private final CountDownLatch closed = new CountDownLatch(1);
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<DestinationConsumer> consumers;

  /** Starts it, and returns at once. A broker or topic that is not there yet is waited for. */
  public Notifier(KafkaCluster kafka, AlertDestinations destinations, MeterRegistry meters) {
    SilenceFeed silences = new SilenceFeed(kafka, closed, failure);
    consumers =
        destinations.all().stream()
            .map(
                destination ->
                    new DestinationConsumer(kafka, destination, silences, meters, closed, failure))
            .toList();
    for (Severity severity : Severity.values()) {
      Gauge.builder("chunkwatch.alerts.firing", () -> firing(severity))
          .description("Alerts that fire; 0 on a notifier that only stands by")
          .tag("severity", AlertJson.word(severity))
          .register(meters);
    }
    threads.execute(silences);
    consumers.forEach(threads::execute);
  }

  /** A destination that is down does not make the notifier unready. */
  @Override
  public boolean isReady() {
    return consumers.stream().allMatch(DestinationConsumer::isReady);
  }

  @Override
  public boolean isBusy() {
    return consumers.stream().anyMatch(DestinationConsumer::isBusy);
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
      if (!threads.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        threads.shutdownNow();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private long firing(Severity severity) {
    return consumers.stream().mapToLong(consumer -> consumer.firing(severity)).max().orElse(0);
  }
}
