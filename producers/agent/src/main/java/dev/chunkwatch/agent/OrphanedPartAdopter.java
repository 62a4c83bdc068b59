package dev.chunkwatch.agent;

import dev.chunkwatch.agent.shipping.ShippingLoop;
import dev.chunkwatch.agent.spool.AgentLock;
import dev.chunkwatch.agent.spool.SpoolCleaner;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ships and removes the parts of the spool whose agents were killed with their allocations. A part
 * with a live writer is left alone: that writer's {@code run} starts an agent of its own.
 */
final class OrphanedPartAdopter {
  private static final Logger LOG = LoggerFactory.getLogger(OrphanedPartAdopter.class);

  private static final Duration SEARCH_INTERVAL = Duration.ofSeconds(5);

  /** A part that was used more recently may belong to a job that is between two commands. */
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(1);

  private final Spool own;
  private final ShippingLoop loop;
  private final CountDownLatch finishing = new CountDownLatch(1);
  private final Thread thread = new Thread(this::searchUntilFinished, "chunkwatch-orphans");

  OrphanedPartAdopter(Spool own, ShippingLoop loop) {
    this.own = own;
    this.loop = loop;
  }

  void start() {
    thread.setDaemon(true);
    thread.start();
  }

  /** Returns once the search that is under way has ended. */
  void finish() throws InterruptedException {
    finishing.countDown();
    thread.join();
  }

  private void searchUntilFinished() {
    try {
      do {
        for (Spool part : own.parts()) {
          if (!part.equals(own) && !part.isRecorded() && !loop.isStopped()) {
            tryToAdopt(part);
          }
        }
      } while (!finishing.await(SEARCH_INTERVAL.toMillis(), TimeUnit.MILLISECONDS));
    } catch (IOException | InterruptedException e) {
      LOG.warn("will adopt no more parts of {}: {}", own.whole().folder(), e.toString());
    }
  }

  private void tryToAdopt(Spool part) throws InterruptedException {
    try {
      adopt(part);
    } catch (NoSuchFileException e) {
      LOG.debug("another agent has removed {}", part.folder());
    } catch (IOException e) {
      LOG.warn("cannot adopt {}: {}", part.folder(), e.toString());
    }
  }

  private void adopt(Spool part) throws IOException, InterruptedException {
    Instant touched = Files.getLastModifiedTime(part.folder()).toInstant();
    boolean abandoned = touched.isBefore(Instant.now().minus(ABANDONED_AFTER));
    Set<JournalName> journals = part.journals().keySet();
    if ((journals.isEmpty() && !abandoned) || !part.endedJournals().containsAll(journals)) {
      return;
    }
    part.prepare();
    Optional<AgentLock> taken = AgentLock.take(part.agentLock());
    if (taken.isPresent()) {
      try (AgentLock lock = taken.get()) {
        loop.serve(part, lock, Duration.ZERO);
        if (abandoned) {
          SpoolCleaner.removeIfShipped(part);
        }
      }
    }
  }
}
