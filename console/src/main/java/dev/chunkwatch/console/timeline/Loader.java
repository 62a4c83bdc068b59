package dev.chunkwatch.console.timeline;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads costly values in the background, a few at a time and once for all who ask, and caches them.
 * An outdated value is returned until the new one has loaded.
 */
final class Loader<V> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Loader.class);
  private static final int THREADS = 2;
  private static final int MAX_WAITING = 16;
  private static final int MAX_KEPT = 16;

  /** An open page keeps asking, and may keep a thread busy for only this share of the time. */
  private static final int SHARE = 5;

  private final Duration minPause;
  private final Function<Throwable, String> describe;
  private final Map<Object, LoadState> entries = new LinkedHashMap<>(MAX_KEPT, 0.75f, true);
  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          THREADS, THREADS, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(MAX_WAITING));

  private final class LoadState {
    final CountDownLatch tried = new CountDownLatch(1);
    volatile Loaded<V> loaded = new Loaded<>(null, null);
    @Nullable Object version;
    boolean loading;
    long pausedUntil = System.nanoTime();
  }

  Loader(Duration minPause, Function<Throwable, String> describe) {
    this.minPause = minPause;
    this.describe = describe;
    threads.allowCoreThreadTimeOut(true);
  }

  /**
   * Returns the cached value, after waiting at most {@code timeout} for a first value.
   *
   * @param version differs whenever loading again might give something else
   */
  Loaded<V> get(Object key, Object version, Callable<V> load, Duration timeout)
      throws InterruptedException {
    LoadState entry;
    synchronized (this) {
      entry = entries.computeIfAbsent(key, unused -> new LoadState());
      if (entries.size() > MAX_KEPT) {
        entries.remove(entries.keySet().iterator().next());
      }
      boolean due = System.nanoTime() - entry.pausedUntil >= 0;
      if (!entry.loading && due && !version.equals(entry.version)) {
        try {
          threads.execute(() -> load(entry, version, load));
          entry.loading = true;
        } catch (RejectedExecutionException e) {
          return new Loaded<>(entry.loaded.value(), "the console is busy reading for other pages");
        }
      }
    }
    var unused = entry.tried.await(timeout.toMillis(), TimeUnit.MILLISECONDS);
    return entry.loaded;
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private void load(LoadState entry, Object version, Callable<V> load) {
    long start = System.nanoTime();
    boolean failed = true;
    try {
      entry.loaded = new Loaded<>(load.call(), null);
      failed = false;
    } catch (Exception e) {
      LOG.debug("a page's part could not be read", e);
      entry.loaded = new Loaded<>(entry.loaded.value(), describe.apply(e));
    } finally {
      synchronized (this) {
        long now = System.nanoTime();
        entry.loading = false;
        entry.version = failed ? null : version;
        entry.pausedUntil =
            now + Math.max(minPause.toNanos(), failed ? 0 : (now - start) * (SHARE - 1));
      }
      entry.tried.countDown();
    }
  }
}
