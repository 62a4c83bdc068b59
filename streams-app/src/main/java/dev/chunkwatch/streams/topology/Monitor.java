package dev.chunkwatch.streams.topology;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.Rules;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the topology, exactly once. */
public final class Monitor implements Role {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);

  /** The longest rest where others must learn from Kafka that the monitor is alive. */
  public static final Duration REST_ON_A_CLUSTER = LogProcessor.REPORT_INTERVAL;

  /** The longest rest where the broker and the console end with the monitor's process. */
  public static final Duration REST_WHEN_EMBEDDED = Duration.ofHours(1);

  /** A partition that does not rest gets a tick a second, so this long a silence means no Kafka. */
  private static final Duration MAX_SILENCE = Duration.ofSeconds(10);

  private final KafkaStreams streams;
  private final MonitorMeters meters;
  private final CompletableFuture<Void> running = new CompletableFuture<>();
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

  /**
   * Starts it.
   *
   * @param instance names this monitor across restarts, so that it gets its partitions back at once
   * @param maxRest how long a partition with nothing to do may go without a tick or a health report
   */
  public Monitor(
      KafkaCluster kafka,
      Settings settings,
      Path stateFolder,
      String instance,
      Duration maxRest,
      MeterRegistry registry) {
    meters = new MonitorMeters(registry);
    Map<String, Object> config = new HashMap<>();
    config.put(StreamsConfig.APPLICATION_ID_CONFIG, kafka.topics().monitorGroup());
    config.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    config.put(StreamsConfig.STATE_DIR_CONFIG, stateFolder.toString());
    // The processor asks for a commit sooner when it has something to publish.
    config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 1000);
    config.put(StreamsConfig.POLL_MS_CONFIG, 25);
    // A task has one partition, so there is no other to wait for, and to ask costs each record.
    config.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
    // Without this, a monitor that was killed rebuilds its whole state from the changelog.
    config.put("enable.transactional.statestores", true);
    config.put(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, instance);
    config.put(StreamsConfig.producerPrefix(ProducerConfig.COMPRESSION_TYPE_CONFIG), "lz4");
    config.put(StreamsConfig.producerPrefix(ProducerConfig.BATCH_SIZE_CONFIG), 256 << 10);
    Properties all = kafka.clientWith(config);
    all.putIfAbsent(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, RocksMemory.class);
    // A second monitor keeps a copy of the state, and so takes over without reading it first.
    all.putIfAbsent(StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, 1);
    all.putIfAbsent(StreamsConfig.PROBING_REBALANCE_INTERVAL_MS_CONFIG, 60_000);
    // A rebalance stands still while the admin client waits for a frozen broker, and that client
    // sleeps through a request's time-out until the whole call's.
    for (String limit :
        List.of(
            AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG,
            AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG)) {
      all.putIfAbsent(StreamsConfig.adminClientPrefix(limit), KafkaCluster.ANSWER_MILLIS);
    }
    all.remove(ProducerConfig.PARTITIONER_CLASS_CONFIG);
    all.remove(ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG);
    streams =
        new KafkaStreams(
            MonitorTopology.build(kafka, settings.spelledOut(Rules.SETTINGS), maxRest, meters),
            all,
            new MonitorClients(meters.resting));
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
    return streams.state() == KafkaStreams.State.RUNNING && !meters.isSilentFor(MAX_SILENCE);
  }

  @Override
  public void close() {
    // A static member that stayed would keep its partitions from the others until it timed out.
    streams.close(
        CloseOptions.timeout(Duration.ofSeconds(10))
            .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
  }

  /** After a time-out or a lost transaction a new thread goes on from the last commit. */
  private StreamThreadExceptionResponse failed(Throwable error) {
    Throwable reason = error;
    while (reason.getCause() != null) {
      reason = reason.getCause();
    }
    if (!(reason instanceof Error) && (running.isDone() || reason instanceof RetriableException)) {
      LOG.warn("the monitor starts again from its last commit: {}", reason.toString());
      LOG.debug("the failure in full", error);
      // Whatever failed may fail again at once.
      LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
      return StreamThreadExceptionResponse.REPLACE_THREAD;
    }
    running.completeExceptionally(error);
    failure.complete(error);
    return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
  }
}
