package dev.chunkwatch.cli.roles;

import dev.chunkwatch.kafka.KafkaProbe;
import dev.chunkwatch.schemas.Role;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The readiness, failures and metrics of the roles in this process. */
public final class ProcessHealth {
  private final CompositeMeterRegistry meters = new CompositeMeterRegistry();
  private final List<Role> roles = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

  private volatile @Nullable KafkaProbe kafka;

  public ProcessHealth() {
    flag("chunkwatch.ready", "1 while /readyz answers 200", this::isReady);
  }

  /** Meters cost nothing until {@link #metrics} is called. */
  public MeterRegistry meters() {
    return meters;
  }

  /** Turns the meters on, and returns a supplier of them in Prometheus's text format. */
  public Supplier<String> metrics() {
    return Prometheus.addTo(meters);
  }

  /** A class of its own, so that a process that serves no metrics does not load the library. */
  private static final class Prometheus {
    static Supplier<String> addTo(CompositeMeterRegistry meters) {
      PrometheusMeterRegistry prometheus = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
      meters.add(prometheus);
      new JvmMemoryMetrics().bindTo(prometheus);
      new UptimeMetrics().bindTo(prometheus);
      return prometheus::scrape;
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Completing a future cannot fail.
  public void watch(Role role) {
    roles.add(role);
    role.failure().thenAccept(failure::complete);
  }

  /** From here on, the process is ready only while Kafka answers this probe. */
  void watch(KafkaProbe probe) {
    kafka = probe;
    flag("chunkwatch.kafka.up", "1 while Kafka answers this process", probe::isAnswering);
  }

  private void flag(String name, String description, BooleanSupplier isSet) {
    Gauge.builder(name, () -> isSet.getAsBoolean() ? 1 : 0)
        .description(description)
        .register(meters);
  }

  public boolean isReady() {
    KafkaProbe probe = kafka;
    return (probe == null || probe.isAnswering())
        && !roles.isEmpty()
        && roles.stream().allMatch(Role::isReady);
  }

  public boolean isBusy() {
    return roles.stream().anyMatch(Role::isBusy);
  }

  /** Why a role has stopped by itself, if one does within this time. */
  public Optional<Throwable> awaitFailure(Duration time)
      throws InterruptedException, ExecutionException {
    try {
      return Optional.of(failure.get(time.toMillis(), TimeUnit.MILLISECONDS));
    } catch (TimeoutException e) {
      return Optional.empty();
    }
  }
}
