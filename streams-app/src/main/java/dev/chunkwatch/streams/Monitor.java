package dev.chunkwatch.streams;

import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the topology, exactly once. */
public final class Monitor implements Role {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);

  private final KafkaStreams streams;
  private final CompletableFuture<Void> running = new CompletableFuture<>();
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

  /**
   * Starts it.
   *
   * @param instance names this monitor across restarts, so that it gets its partitions back at once
   */
  public Monitor(
      Destination kafka,
      Settings settings,
      Path stateFolder,
      String instance,
      MeterRegistry registry) {
    MonitorMeters meters = new MonitorMeters(registry);
    Map<String, Object> config = new HashMap<>();
    config.put(StreamsConfig.APPLICATION_ID_CONFIG, kafka.topics().prefix() + ".monitor");
    config.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    config.put(StreamsConfig.STATE_DIR_CONFIG, stateFolder.toString());
    config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 50);
    config.put(StreamsConfig.POLL_MS_CONFIG, 25);
    config.put(StreamsConfig.GROUP_PROTOCOL_CONFIG, "classic");
    // Without this, a monitor that was killed rebuilds its whole state from the changelog.
    config.put("enable.transactional.statestores", true);
    config.put(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, instance);
    config.put(StreamsConfig.producerPrefix(ProducerConfig.COMPRESSION_TYPE_CONFIG), "lz4");
    streams =
        new KafkaStreams(
            MonitorTopology.build(kafka, settings.spelledOut(Rules.SETTINGS), meters),
            kafka.clientWith(config));
    streams.setStateListener(
        (state, before) -> {
          if (state == KafkaStreams.State.RUNNING) {
            running.complete(null);
          }
        });
    meters.readLagFrom(streams);
    streams.setUncaughtExceptionHandler(this::failed);
    streams.start();
  }

  /** Completes once it has its partitions and their state. */
  public CompletableFuture<Void> running() {
    return running;
  }

  @Override
  public CompletableFuture<Throwable> failure() {
    return failure;
  }

  @Override
  public boolean isReady() {
    return streams.state() == KafkaStreams.State.RUNNING;
  }

  @Override
  public void close() {
    streams.close(CloseOptions.timeout(Duration.ofSeconds(10)));
  }

  /** After a time-out or a lost transaction a new thread goes on from the last commit. */
  private StreamThreadExceptionResponse failed(Throwable error) {
    if (running.isDone() && !(error instanceof Error) && !(error.getCause() instanceof Error)) {
      LOG.warn("the monitor starts again from its last commit", error);
      return StreamThreadExceptionResponse.REPLACE_THREAD;
    }
    running.completeExceptionally(error);
    failure.complete(error);
    return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
  }
}
