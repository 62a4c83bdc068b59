package dev.chunkwatch.agent.site;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.chunkwatch.agent.shipping.ShippingLoop;
import dev.chunkwatch.agent.spool.AgentLock;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves, as root, the spool of every user of a node: the folders in one that only root can change.
 *
 * <p>What is inside a spool is its user's, and could make any call there wait for ever. So the main
 * thread only looks at the folders' times, and each spool that changes gets a thread of its own.
 */
public final class SiteAgent implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SiteAgent.class);

  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(100);
  private static final Duration AFTER_FAILURE = Duration.ofSeconds(10);

  private final Path site;
  private final AgentLock lock;
  private final Map<Path, SpoolWorker> visits = new HashMap<>();

  private SiteAgent(Path site, AgentLock lock) {
    this.site = site;
    this.lock = lock;
  }

  /** Becomes the node's agent; empty if it has one. */
  public static Optional<SiteAgent> claim(Path folder) throws IOException {
    Path site = Spool.checkSite(folder);
    return AgentLock.take(lockOf(site)).map(lock -> new SiteAgent(site, lock));
  }

  /** Whether an agent serves that folder. Any user may ask. */
  public static boolean serves(Path site) throws IOException {
    return !AgentLock.holders(lockOf(site)).isEmpty();
  }

  /**
   * Ships until it is stopped, or the folder is deleted.
   *
   * @param idleLimit how long an empty spool keeps its thread and its connection
   */
  public void serve(ShippingLoop rounds, Duration idleLimit)
      throws IOException, InterruptedException {
    while (lock.fileExists() && !rounds.isStopped()) {
      try (DirectoryStream<Path> folders = Files.newDirectoryStream(site, "[0-9]*")) {
        for (Path folder : folders) {
          lookAt(folder, rounds, idleLimit);
        }
      }
      TimeUnit.MILLISECONDS.sleep(BETWEEN_LOOKS.toMillis());
    }
    for (SpoolWorker visit : visits.values()) {
      visit.thread.join();
    }
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }

  private static Path lockOf(Path site) {
    return new Spool(site).agentLock();
  }

  private void lookAt(Path folder, ShippingLoop rounds, Duration idleLimit) throws IOException {
    try {
      var now = Files.readAttributes(folder, BasicFileAttributes.class, NOFOLLOW_LINKS);
      SpoolWorker last = visits.get(folder);
      if (now.isDirectory() && (last == null || last.isOutdatedAt(now.lastModifiedTime()))) {
        SpoolWorker visit =
            new SpoolWorker(new Spool(folder), now.lastModifiedTime(), rounds, idleLimit);
        visits.put(folder, visit);
        visit.thread.start();
      }
    } catch (NoSuchFileException e) {
      LOG.debug("{} has just been removed", folder);
    }
  }

  /** One thread's time with one spool. */
  private final class SpoolWorker {
    private final FileTime changedBefore;
    private final Thread thread;
    private volatile boolean leftEmpty;

    SpoolWorker(Spool spool, FileTime changedBefore, ShippingLoop rounds, Duration idleLimit) {
      this.changedBefore = changedBefore;
      thread = new Thread(() -> ship(spool, rounds, idleLimit), "chunkwatch-spool");
      thread.setDaemon(true);
    }

    boolean isOutdatedAt(FileTime changed) {
      return !thread.isAlive() && !(leftEmpty && changed.equals(changedBefore));
    }

    private void ship(Spool spool, ShippingLoop rounds, Duration idleLimit) {
      try {
        try {
          rounds.serve(spool, lock, idleLimit);
          leftEmpty = spool.journals().isEmpty();
        } catch (IOException | RuntimeException e) {
          LOG.warn("cannot serve {}, and will try again: {}", spool.folder(), e.toString());
          TimeUnit.MILLISECONDS.sleep(AFTER_FAILURE.toMillis());
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
