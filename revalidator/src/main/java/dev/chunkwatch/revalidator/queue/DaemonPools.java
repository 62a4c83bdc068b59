package dev.chunkwatch.revalidator.queue;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** Thread pools that do not keep the process alive, since a thread may hang on a dead mount. */
public final class DaemonPools {
  private DaemonPools() {}

  public static ScheduledThreadPoolExecutor timer(String name) {
    return pool(name, 1);
  }

  /**
   * Runs tasks in order. A cancelled task leaves the queue, and one given after shutdown is
   * dropped.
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
