package dev.chunkwatch.agent.spool;

import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Segment;
import dev.chunkwatch.journal.Spool;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hears through inotify which journals {@linkplain Segment#RING_INTERVAL_NANOS ring}. To allocate a
 * segment rings too, so a writer that is new or fast is heard whatever its release.
 */
public final class SpoolBell implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(SpoolBell.class);

  /** A user has 128 inotify instances by default, and a site's agent must leave root most. */
  private static final Semaphore INSTANCES = new Semaphore(32);

  /** Stands for the rings that were lost when too many came at once. No journal has this name. */
  private static final JournalName UNKNOWN = new JournalName(JournalName.NO_RUN, 0, "");

  private final WatchService watcher;

  /** When each writer that has rung may ring again, earliest first. */
  private final Map<JournalName, Long> quietUntil = new LinkedHashMap<>();

  private SpoolBell(WatchService watcher) {
    this.watcher = watcher;
  }

  /** Returns empty if the kernel has no inotify instance, watch or thread to spare. */
  public static Optional<SpoolBell> listen(Spool spool) throws IOException {
    if (!INSTANCES.tryAcquire()) {
      return Optional.empty();
    }
    WatchService watcher = null;
    try {
      watcher = spool.folder().getFileSystem().newWatchService();
      spool.folder().register(watcher, ENTRY_MODIFY);
      return Optional.of(new SpoolBell(watcher));
    } catch (IOException | OutOfMemoryError e) {
      LOG.info("will poll {}, which cannot be watched: {}", spool.folder(), e.toString());
      INSTANCES.release();
      if (watcher != null) {
        watcher.close();
      }
      return Optional.empty();
    }
  }

  /**
   * Waits for at most this long, and returns the journals to look at: those that have rung, and
   * those whose quiet interval has ended.
   *
   * @throws ClosedWatchServiceException after {@link #silence}, or once the spool has been deleted
   */
  public Set<JournalName> await(long nanos) throws InterruptedException {
    long start = System.nanoTime();
    long quiet = quietUntil.isEmpty() ? nanos : quietUntil.values().iterator().next() - start;
    WatchKey key = watcher.poll(Math.min(nanos, quiet), NANOSECONDS);
    Set<JournalName> journals = key == null ? new HashSet<>() : takeRings(key);
    long now = System.nanoTime();
    for (JournalName journal : journals) {
      quietUntil.remove(journal);
      quietUntil.put(journal, now + Segment.RING_INTERVAL_NANOS);
    }
    for (Iterator<Map.Entry<JournalName, Long>> all = quietUntil.entrySet().iterator();
        all.hasNext(); ) {
      Map.Entry<JournalName, Long> next = all.next();
      if (next.getValue() - now > 0) {
        break;
      }
      journals.add(next.getKey());
      all.remove();
    }
    return journals;
  }

  /** Stops listening, and ends a wait. Any thread may call it. */
  public void silence() {
    try {
      watcher.close();
    } catch (IOException e) {
      LOG.debug("cannot stop listening", e);
    }
  }

  @Override
  public void close() {
    INSTANCES.release();
    silence();
  }

  private Set<JournalName> takeRings(WatchKey key) {
    Set<JournalName> journals = new HashSet<>();
    for (WatchEvent<?> event : key.pollEvents()) {
      if (event.context() == null) {
        journals.add(UNKNOWN);
      } else {
        JournalName.ofSegmentFile(event.context().toString()).ifPresent(journals::add);
      }
    }
    if (!key.reset()) {
      silence();
    }
    return journals;
  }
}
