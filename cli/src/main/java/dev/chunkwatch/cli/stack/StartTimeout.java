package dev.chunkwatch.cli.stack;

import dev.chunkwatch.cli.process.FailureReporter;
import dev.chunkwatch.cli.terminal.Refusal;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Ends the process if its stack does not get ready. A broker that has lost a thread as it started
 * waits for it without end, and would keep the data folder's lock.
 */
final class StartTimeout {
  private StartTimeout() {}

  /** Returns what to run once the stack is ready. */
  static Runnable begin(Duration limit) {
    CountDownLatch ready = new CountDownLatch(1);
    Runnable watch =
        () -> {
          try {
            if (!ready.await(limit.toMillis(), TimeUnit.MILLISECONDS)) {
              FailureReporter.halt(new Refusal("the stack did not get ready in time; try --debug"));
            }
          } catch (InterruptedException e) {
            FailureReporter.halt(e);
          }
        };
    Thread thread = new Thread(watch, "start-watch");
    thread.setDaemon(true);
    thread.start();
    return ready::countDown;
  }
}
