package dev.chunkwatch.agent;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.Destination;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one spool, as the holder of its lock. */
public final class Agent implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

  private static final Duration BETWEEN_ROUNDS = Duration.ofMillis(40);
  private static final Duration BETWEEN_ATTEMPTS = Duration.ofMillis(500);
  private static final Duration DRAIN = Duration.ofSeconds(3);

  /** An agent that was started on demand then leaves the journals to the next. */
  private static final Duration LONGEST_OUTAGE = Duration.ofHours(1);

  private final Spool spool;
  private final FileChannel lock;
  private final CountDownLatch stopping = new CountDownLatch(1);
  private final CountDownLatch closed = new CountDownLatch(1);
  private final LongAdder shipped = new LongAdder();
  private volatile boolean stuck;

  private Agent(Spool spool, FileChannel lock) {
    this.spool = spool;
    this.lock = lock;
  }

  /** Becomes the spool's agent; empty if it has one. */
  public static Optional<Agent> claim(Spool spool) throws IOException {
    spool.prepare();
    FileChannel lock = FileChannel.open(spool.agentLock(), CREATE, WRITE);
    if (lock.tryLock() == null) {
      lock.close();
      return Optional.empty();
    }
    Agent agent = new Agent(spool, lock);
    try {
      lock.write(
          ByteBuffer.wrap("%-10d\n".formatted(ProcessHandle.current().pid()).getBytes(US_ASCII)));
    } catch (IOException e) {
      // A full spool is all the more reason to ship what it holds.
      LOG.warn("cannot write to {}: {}", spool.agentLock(), e.getMessage());
    }
    return Optional.of(agent);
  }

  /** The process that serves a spool, if there is one. Not to be asked by that process itself. */
  public static Optional<ProcessHandle> of(Spool spool) throws IOException {
    if (!Files.exists(spool.agentLock())) {
      return Optional.empty();
    }
    // Trying the lock would make a starting agent fail, so ask the kernel who holds it.
    String inode = ":" + Files.getAttribute(spool.agentLock(), "unix:ino");
    return ProcFiles.lines(Path.of("/proc/locks")).stream()
        .map(line -> line.split(" +", -1))
        .filter(lock -> lock.length > 5 && lock[1].equals("POSIX") && lock[5].endsWith(inode))
        .flatMap(lock -> ProcessHandle.of(Long.parseLong(lock[4])).stream())
        .filter(process -> ProcFiles.hasOpen(process.pid(), spool.agentLock()))
        .findFirst();
  }

  /**
   * Ships until it is stopped, or the spool is deleted.
   *
   * @param destination asked again after every failure
   * @param idleLimit how long to stay with an empty spool, or null to stay for good
   */
  public void serve(Supplier<Destination> destination, @Nullable Duration idleLimit)
      throws IOException, InterruptedException {
    try (Shipper shipper = new Shipper(spool, Node.of(spool));
        Uplink uplink = new Uplink(destination)) {
      long busyAt = System.nanoTime();
      while (Files.exists(spool.agentLock())) {
        boolean stopped = stopping.getCount() == 0;
        if (!deliver(shipper.collect(), uplink, idleLimit != null)) {
          return;
        }
        shipper.acknowledge();
        if (stopped && !shipper.isBehind() && !shipper.owesEnds()) {
          return;
        }
        if (!shipper.isIdle()) {
          busyAt = System.nanoTime();
        } else if (idleLimit != null && hasPassed(idleLimit, busyAt)) {
          return;
        }
        if (!shipper.isBehind()) {
          TimeUnit.MILLISECONDS.sleep(BETWEEN_ROUNDS.toMillis());
        }
      }
    }
  }

  /** How many events Kafka has taken. */
  public long shipped() {
    return shipped.sum();
  }

  /** Whether Kafka has refused the events in hand, or cannot be reached. */
  public boolean isStuck() {
    return stuck;
  }

  /** From another thread: ships what is there, for a few seconds at most, and ends the service. */
  public void stop() {
    stopping.countDown();
    try {
      if (!closed.await(DRAIN.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.warn("stopped with events unsent; the next agent will send them");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() throws IOException {
    closed.countDown();
    lock.close();
  }

  /** Tries until Kafka has taken the records; returns false if it is time to give up. */
  private boolean deliver(List<Outgoing> records, Uplink uplink, boolean onDemand)
      throws InterruptedException {
    long since = System.nanoTime();
    while (!records.isEmpty()) {
      try {
        uplink.send(records);
        for (Outgoing record : records) {
          shipped.add(record.body() instanceof Batch batch ? batch.getEvents().size() : 0);
        }
        if (stuck) {
          LOG.info("Kafka takes events again");
        }
        stuck = false;
        return true;
      } catch (ExecutionException | RuntimeException e) {
        if (!stuck) {
          LOG.warn("Kafka takes no events, so they wait in the spool: {}", e.getMessage());
        }
        stuck = true;
      }
      if (stopping.await(BETWEEN_ATTEMPTS.toMillis(), TimeUnit.MILLISECONDS)
          || !Files.exists(spool.agentLock())
          || (onDemand && hasPassed(LONGEST_OUTAGE, since))) {
        return false;
      }
    }
    return true;
  }

  private static boolean hasPassed(Duration duration, long since) {
    return System.nanoTime() - since > duration.toNanos();
  }
}
