package dev.chunkwatch.revalidator.queue;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** Pools whose threads keep no process alive: one may be stuck in a dead file system. */
final class DaemonPools {
  private DaemonPools() {}

  static ScheduledThreadPoolExecutor timer(String name) {
    return pool(name, 1);
  }

  /**
   * First come, first served. A cancelled task leaves the queue, and one that comes late is lost.
   */
  static ScheduledThreadPoolExecutor pool(String name, int threads) {
    var pool =
        new ScheduledThreadPoolExecutor(
            threads,
            work -> {
              Thread thread = new Thread(work, name);
              thread.setDaemon(true);
              return thread;
            },
            new ThreadPoolExecutor.DiscardPolicy());
    pool.setRemoveOnCancelPolicy(true);
    return pool;
  }
}
