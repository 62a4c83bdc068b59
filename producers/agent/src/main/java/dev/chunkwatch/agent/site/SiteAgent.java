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
 * Runs as root and ships the spools of all users of a node. They are the subfolders of a folder
 * that only root can change.
 *
 * <p>A user controls what is inside their spool, and could make any call there block for ever. So
 * the main thread reads only the folders' modification times, and each spool that changes gets a
 * thread of its own.
 */
public final class SiteAgent implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SiteAgent.class);

  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
  private static final Duration RETRY_DELAY = Duration.ofSeconds(10);

  private final Path site;
  private final AgentLock lock;
  private final Map<Path, SpoolWorker> workers = new HashMap<>();

  private SiteAgent(Path site, AgentLock lock) {
    this.site = site;
    this.lock = lock;
  }

  /** Takes the site folder's lock. Returns empty if another agent holds it. */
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
  public void serve(ShippingLoop loop, Duration idleLimit)
      throws IOException, InterruptedException {
    while (lock.fileExists() && !loop.isStopped()) {
      try (DirectoryStream<Path> folders = Files.newDirectoryStream(site, "[0-9]*")) {
        for (Path folder : folders) {
          startWorkerIfNeeded(folder, loop, idleLimit);
        }
      }
      TimeUnit.MILLISECONDS.sleep(POLL_INTERVAL.toMillis());
    }
    for (SpoolWorker worker : workers.values()) {
      worker.thread.join();
    }
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }

  private static Path lockOf(Path site) {
    return new Spool(site).agentLock();
  }

  private void startWorkerIfNeeded(Path folder, ShippingLoop loop, Duration idleLimit)
      throws IOException {
    try {
      var now = Files.readAttributes(folder, BasicFileAttributes.class, NOFOLLOW_LINKS);
      SpoolWorker last = workers.get(folder);
      if (now.isDirectory() && (last == null || last.needsSuccessor(now.lastModifiedTime()))) {
        SpoolWorker worker =
            new SpoolWorker(new Spool(folder), now.lastModifiedTime(), loop, idleLimit);
        workers.put(folder, worker);
        worker.thread.start();
      }
    } catch (NoSuchFileException e) {
      LOG.debug("{} has just been removed", folder);
    }
  }

  /** A thread that ships one spool until that is idle. */
  private final class SpoolWorker {
    private final FileTime changedBefore;
    private final Thread thread;
    private volatile boolean leftEmpty;

    SpoolWorker(Spool spool, FileTime changedBefore, ShippingLoop loop, Duration idleLimit) {
      this.changedBefore = changedBefore;
      thread = new Thread(() -> ship(spool, loop, idleLimit), "chunkwatch-spool");
      thread.setDaemon(true);
    }

    boolean needsSuccessor(FileTime changed) {
      return !thread.isAlive() && !(leftEmpty && changed.equals(changedBefore));
    }

    private void ship(Spool spool, ShippingLoop loop, Duration idleLimit) {
      try {
        try {
          loop.serve(spool, lock, idleLimit);
          leftEmpty = spool.journals().isEmpty();
        } catch (IOException | RuntimeException e) {
          LOG.warn("cannot serve {}, and will try again: {}", spool.folder(), e.toString());
          TimeUnit.MILLISECONDS.sleep(RETRY_DELAY.toMillis());
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
