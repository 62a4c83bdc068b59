package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.schemas.MonotonicClock;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The metrics of one destination. Its consumer thread writes them, and any thread reads. */
final class DestinationMeters {
  final Counter deliveries;
  final Counter failures;
  final Counter abandoned;

  private final String name;
  private final MeterRegistry registry;
  private volatile Status status = Status.STANDBY;

  record Status(boolean active, long backlog, @Nullable Instant failingSince) {
    static final Status STANDBY = new Status(false, 0, null);

    long failingSeconds() {
      return failingSince == null
          ? 0
          : Duration.between(failingSince, MonotonicClock.now()).toSeconds();
    }
  }

  DestinationMeters(String name, MeterRegistry registry) {
    this.name = name;
    this.registry = registry;
    deliveries = counter("deliveries", "Messages that the destination took");
    failures = counter("failures", "Attempts that failed");
    abandoned = counter("abandoned", "Messages given up after a day of rejections");
    gauge("active", "1 if this notifier serves the destination", () -> status.active() ? 1 : 0);
    gauge("backlog", "Changes in hand, and records not yet read", () -> status.backlog());
    gauge("failing.seconds", "How long deliveries have failed", () -> status.failingSeconds());
  }

  void show(Status now) {
    status = now;
  }

  private Counter counter(String word, String description) {
    return Counter.builder("chunkwatch.notifier." + word)
        .description(description)
        .tag("destination", name)
        .register(registry);
  }

  private void gauge(String word, String description, Supplier<Number> value) {
    Gauge.builder("chunkwatch.notifier." + word, value)
        .description(description)
        .tag("destination", name)
        .register(registry);
  }
}
