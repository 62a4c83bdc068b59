package dev.chunkwatch.console.timeline;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads costly values in the background, and caches them for whoever asked. An outdated value is
 * returned until the new one has loaded. Each asker has one load at a time, and askers take turns.
 */
final class Loader<V> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Loader.class);
  private static final int THREADS = 2;
  private static final int MAX_WAITING = 16;
  private static final int MAX_KEPT = 64;

  /** An open page keeps asking, and may keep a thread busy for only this share of the time. */
  private static final int SHARE = 5;

  private final Duration minPause;
  private final Function<Throwable, String> describe;
  private final Map<Wanted, LoadState> entries = new LinkedHashMap<>(MAX_KEPT, 0.75f, true);

  /** By asker. The first of each queue is running, or waits for a thread. */
  private final Map<Object, Queue<Runnable>> loads = new HashMap<>();

  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          1,
          TimeUnit.MINUTES,
          new LinkedBlockingQueue<>(),
          new ThreadPoolExecutor.DiscardPolicy());

  private record Wanted(Object asker, Object key) {}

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
  Loaded<V> get(Object asker, Object key, Object version, Callable<V> load, Duration timeout)
      throws InterruptedException {
    LoadState entry;
    synchronized (this) {
      entry = entries.computeIfAbsent(new Wanted(asker, key), unused -> new LoadState());
      if (entries.size() > MAX_KEPT) {
        evict();
      }
      boolean due = System.nanoTime() - entry.pausedUntil >= 0;
      if (!entry.loading && due && !version.equals(entry.version)) {
        Queue<Runnable> queue = loads.computeIfAbsent(asker, none -> new ArrayDeque<>());
        if (queue.size() > MAX_WAITING) {
          return new Loaded<>(entry.loaded.value(), "the console is busy reading for other pages");
        }
        entry.loading = true;
        queue.add(() -> load(entry, version, load));
        if (queue.size() == 1) {
          startFirst(asker, queue);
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

  /** Drops the least recently used value of the asker who has most. */
  private void evict() {
    Map<Object, Long> counts =
        entries.keySet().stream().collect(groupingBy(Wanted::asker, counting()));
    Long most = Collections.max(counts.values());
    entries.keySet().stream()
        .filter(one -> most.equals(counts.get(one.asker())))
        .findFirst()
        .ifPresent(entries::remove);
  }

  private synchronized void startFirst(Object asker, Queue<Runnable> queue) {
    Runnable first = queue.element();
    threads.execute(
        () -> {
          try {
            first.run();
          } finally {
            startNext(asker, queue);
          }
        });
  }

  private synchronized void startNext(Object asker, Queue<Runnable> queue) {
    queue.remove();
    if (queue.isEmpty()) {
      loads.remove(asker);
    } else {
      startFirst(asker, queue);
    }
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
