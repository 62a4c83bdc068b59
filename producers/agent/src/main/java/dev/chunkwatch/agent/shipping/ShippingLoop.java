package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.agent.spool.AgentLock;
import dev.chunkwatch.agent.spool.SpoolCleaner;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.kafka.KafkaCluster;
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

/** Takes the spools of one process to Kafka, each on a thread of its own, until it is stopped. */
public final class ShippingLoop implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ShippingLoop.class);

  private static final Duration NAP = Duration.ofMillis(40);
  private static final int JOURNALS_A_NAP = 16;
  private static final int MAX_NAPS = 6;

  private static final Duration BETWEEN_SWEEPS = Duration.ofSeconds(10);

  /** The delay does not grow, because heartbeats must resume as soon as Kafka is back. */
  private static final RetryPolicy RETRY =
      new RetryPolicy(Duration.ofMillis(500), Duration.ofMillis(500));

  /** An agent that does not stay for good then leaves the journals to the next. */
  private static final Duration LONGEST_OUTAGE = Duration.ofHours(1);

  /** What is done between being stopped and ending. */
  public enum ShutdownMode {
    /** Ships what is there now. The writers go on, and so will another agent. */
    CATCH_UP(3),
    /**
     * Goes on until the spool is empty, since a scheduler that signals an allocation's agent is
     * ending its writers too. Slurm allows 30 seconds by default.
     */
    DRAIN(15);

    private final int seconds;

    ShutdownMode(int seconds) {
      this.seconds = seconds;
    }
  }

  private final Supplier<KafkaCluster> destination;
  private final ShutdownMode farewell;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final LongAdder shipped = new LongAdder();
  private final Set<KafkaEventSink> stuck = ConcurrentHashMap.newKeySet();
  private final Set<Spool> caughtUp = ConcurrentHashMap.newKeySet();
  private volatile boolean stopped;

  /** {@code destination} is asked again after every failure, by one thread at a time. */
  public ShippingLoop(Supplier<KafkaCluster> destination, ShutdownMode farewell) {
    this.destination = destination;
    this.farewell = farewell;
  }

  /** How many events Kafka has taken. */
  public long shipped() {
    return shipped.sum();
  }

  /** Whether Kafka has refused the events in hand, or cannot be reached. */
  public boolean isStuck() {
    return !stuck.isEmpty();
  }

  /** Whether Kafka has all that a spool held when its shipping began. */
  public boolean hasCaughtUp(Spool spool) {
    return caughtUp.contains(spool);
  }

  /** From another thread: begins the farewell, and returns once it is over or its time is up. */
  public void stop() {
    stopped = true;
    try {
      if (!closed.await(farewell.seconds, TimeUnit.SECONDS)) {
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
   * @param idleLimit how long to stay with an empty spool, or null to stay for good
   */
  public void serve(Spool spool, AgentLock lock, @Nullable Duration idleLimit)
      throws IOException, InterruptedException {
    try (Shipper shipper = new Shipper(spool, NodeIdentity.of(spool));
        KafkaEventSink uplink = new KafkaEventSink(this::findKafka)) {
      RoundSizeLimit size = new RoundSizeLimit();
      long busyAt = System.nanoTime();
      long sweptAt = busyAt;
      while (lock.fileExists()) {
        boolean leaving = stopped;
        List<OutgoingRecord> round = shipper.collect(size.weight());
        long sentAt = System.nanoTime();
        if (!deliver(round, uplink, lock, idleLimit != null)) {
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
            (leaving && hasSaidFarewell(shipper))
                || (shipper.isIdle() && idleLimit != null && hasPassed(idleLimit, busyAt));
        if (done || hasPassed(BETWEEN_SWEEPS, sweptAt)) {
          SpoolCleaner.deleteRolls(spool);
          sweptAt = System.nanoTime();
        }
        if (done) {
          return;
        }
        if (!shipper.isBehind() && !shipper.hasJustSeenRunEnd()) {
          rest(spool, shipper);
        }
      }
    } finally {
      caughtUp.remove(spool);
    }
  }

  /**
   * A round costs more by its journals than by their events, so the more there are, the fewer
   * rounds. A new journal is seen to at once.
   */
  private void rest(Spool spool, Shipper shipper) throws InterruptedException {
    long changed = spool.modified();
    int naps =
        shipper.hasUnsentEnds()
            ? 1
            : Math.min(MAX_NAPS, shipper.followers().size() / JOURNALS_A_NAP);
    do {
      TimeUnit.MILLISECONDS.sleep(NAP.toMillis());
    } while (--naps > 0 && !stopped && spool.modified() == changed);
  }

  private synchronized KafkaCluster findKafka() {
    return destination.get();
  }

  private boolean hasSaidFarewell(Shipper shipper) {
    return switch (farewell) {
      case CATCH_UP -> !shipper.isBehind() && !shipper.hasUnsentEnds();
      case DRAIN -> shipper.isIdle();
    };
  }

  /** Tries until Kafka has taken the records; returns false if it is time to give up. */
  private boolean deliver(
      List<OutgoingRecord> records, KafkaEventSink uplink, AgentLock lock, boolean mayLeave)
      throws InterruptedException {
    long since = System.nanoTime();
    try {
      for (int failures = 1; !records.isEmpty() && !trySending(records, uplink); failures++) {
        TimeUnit.MILLISECONDS.sleep(RETRY.delay(failures).toMillis());
        if ((stopped && farewell == ShutdownMode.CATCH_UP)
            || !lock.fileExists()
            || (mayLeave && hasPassed(LONGEST_OUTAGE, since))) {
          return false;
        }
      }
      return true;
    } finally {
      stuck.remove(uplink);
    }
  }

  private boolean trySending(List<OutgoingRecord> records, KafkaEventSink uplink)
      throws InterruptedException {
    try {
      uplink.send(records);
    } catch (ExecutionException | RuntimeException e) {
      if (stuck.add(uplink)) {
        LOG.warn("Kafka takes no events, so they wait in the spool: {}", e.getMessage());
      }
      return false;
    }
    for (OutgoingRecord record : records) {
      shipped.add(record.body() instanceof Batch batch ? batch.getEvents().size() : 0);
    }
    if (stuck.contains(uplink)) {
      LOG.info("Kafka takes events again");
    }
    return true;
  }

  private static boolean hasPassed(Duration duration, long since) {
    return System.nanoTime() - since >= duration.toNanos();
  }
}
