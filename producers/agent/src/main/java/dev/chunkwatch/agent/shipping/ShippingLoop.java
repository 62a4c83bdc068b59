package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.agent.spool.AgentLock;
import dev.chunkwatch.agent.spool.SpoolCleaner;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ships spools to Kafka round by round, until it is stopped. Each spool's thread calls {@link
 * #serve}.
 */
public final class ShippingLoop implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ShippingLoop.class);

  private static final Duration CLEAN_UP_INTERVAL = Duration.ofSeconds(10);

  /** The delay does not grow, because heartbeats must resume as soon as Kafka is back. */
  private static final RetryPolicy RETRY =
      new RetryPolicy(Duration.ofMillis(500), Duration.ofMillis(500));

  /** After this, an agent with an idle limit exits and leaves the journals to the next one. */
  private static final Duration MAX_OUTAGE = Duration.ofHours(1);

  /** How much is shipped after {@link #stop}. */
  public enum ShutdownMode {
    /** Ships what is there now. The writers keep running, and another agent will take over. */
    CATCH_UP(3),
    /**
     * Continues until the spool is empty, since a scheduler that signals an allocation's agent is
     * ending its writers too. Slurm allows 30 seconds by default.
     */
    DRAIN(15);

    private final int seconds;

    ShutdownMode(int seconds) {
      this.seconds = seconds;
    }
  }

  private final Supplier<KafkaCluster> cluster;
  private final ShutdownMode shutdownMode;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final LongAdder shipped = new LongAdder();
  private final Set<KafkaEventSink> stuck = ConcurrentHashMap.newKeySet();
  private final Set<Spool> caughtUp = ConcurrentHashMap.newKeySet();
  private final Set<RoundTimer> timers = ConcurrentHashMap.newKeySet();
  private final Retries retries = new Retries(RETRY, "send the spool's events");
  private volatile boolean stopped;

  /** {@code cluster} is asked again after every failure, by one thread at a time. */
  public ShippingLoop(Supplier<KafkaCluster> cluster, ShutdownMode shutdownMode) {
    this.cluster = cluster;
    this.shutdownMode = shutdownMode;
  }

  /** How many events Kafka has acknowledged. */
  public long shipped() {
    return shipped.sum();
  }

  /** Whether Kafka has refused the current round, or cannot be reached. */
  public boolean isStuck() {
    return !stuck.isEmpty();
  }

  /** Whether Kafka has all that a spool held when its shipping began. */
  public boolean hasCaughtUp(Spool spool) {
    return caughtUp.contains(spool);
  }

  /** Begins the shutdown from another thread, and returns once it is complete or has timed out. */
  public void stop() {
    stopped = true;
    timers.forEach(RoundTimer::hurry);
    try {
      if (!closed.await(shutdownMode.seconds, TimeUnit.SECONDS)) {
        LOG.warn("stopped with events unsent; the next agent will send them");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    closed.countDown();
  }

  public boolean isStopped() {
    return stopped;
  }

  /**
   * Ships a spool until it is stopped, or the lock is deleted.
   *
   * @param idleLimit how long to keep running while the spool is empty, or null for no limit
   */
  public void serve(Spool spool, AgentLock lock, @Nullable Duration idleLimit)
      throws IOException, InterruptedException {
    try (Shipper shipper = new Shipper(spool, NodeIdentity.of(spool));
        KafkaEventSink sink = new KafkaEventSink(this::findKafka);
        RoundTimer timer = new RoundTimer(shipper, spool)) {
      RoundSizeLimit size = new RoundSizeLimit();
      long busyAt = System.nanoTime();
      long cleanedAt = busyAt;
      while (lock.fileExists()) {
        boolean stopping = stopped;
        List<OutgoingRecord> round = shipper.collect(size.bytes());
        long sentAt = System.nanoTime();
        if (!deliver(round, sink, lock, idleLimit != null)) {
          return;
        }
        size.noteDelivery(Duration.ofNanos(System.nanoTime() - sentAt), shipper.isBehind());
        shipper.acknowledge();
        if (!shipper.isBehind() && !shipper.hasUnsentEnds()) {
          caughtUp.add(spool);
        }
        if (!shipper.isIdle()) {
          busyAt = System.nanoTime();
        }
        boolean done =
            (stopping && isShutdownComplete(shipper))
                || (shipper.isIdle() && idleLimit != null && hasPassed(idleLimit, busyAt));
        if (done || hasPassed(CLEAN_UP_INTERVAL, cleanedAt)) {
          SpoolCleaner.deleteRolls(spool);
          cleanedAt = System.nanoTime();
        }
        if (done) {
          return;
        }
        pause(timer);
      }
    } finally {
      caughtUp.remove(spool);
    }
  }

  private void pause(RoundTimer timer) throws IOException, InterruptedException {
    timers.add(timer);
    try {
      if (stopped) {
        timer.hurry();
      }
      timer.await();
    } finally {
      timers.remove(timer);
    }
  }

  /** Where Kafka is now. */
  public synchronized KafkaCluster findKafka() {
    return cluster.get();
  }

  private boolean isShutdownComplete(Shipper shipper) {
    return switch (shutdownMode) {
      case CATCH_UP -> !shipper.isBehind() && !shipper.hasUnsentEnds();
      case DRAIN -> shipper.isIdle();
    };
  }

  /** Retries until Kafka has acknowledged the records; returns false if it is time to give up. */
  private boolean deliver(
      List<OutgoingRecord> records, KafkaEventSink sink, AgentLock lock, boolean mayGiveUp)
      throws InterruptedException {
    long since = System.nanoTime();
    try {
      while (!records.isEmpty() && !trySending(records, sink)) {
        if ((stopped && shutdownMode == ShutdownMode.CATCH_UP)
            || !lock.fileExists()
            || (mayGiveUp && hasPassed(MAX_OUTAGE, since))) {
          return false;
        }
      }
      return true;
    } finally {
      stuck.remove(sink);
    }
  }

  private boolean trySending(List<OutgoingRecord> records, KafkaEventSink sink)
      throws InterruptedException {
    try {
      sink.send(records);
    } catch (ExecutionException | RuntimeException e) {
      stuck.add(sink);
      retries.waitAfter(e);
      return false;
    }
    for (OutgoingRecord record : records) {
      shipped.add(record.body() instanceof Batch batch ? batch.getEvents().size() : 0);
    }
    if (stuck.remove(sink) && stuck.isEmpty()) {
      retries.succeeded();
    }
    return true;
  }

  private static boolean hasPassed(Duration duration, long since) {
    return System.nanoTime() - since >= duration.toNanos();
  }
}
