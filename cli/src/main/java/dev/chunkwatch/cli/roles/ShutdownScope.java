package dev.chunkwatch.cli.roles;

import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Closes what a server has started, last first, when it returns or the JVM is told to end. */
public final class ShutdownScope implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ShutdownScope.class);

  private final Deque<AutoCloseable> owned = new ArrayDeque<>();

  public ShutdownScope() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::close, "shutdown"));
    // An uncaught exception ends a command, but a server only logs it. An Error ends both.
    Thread.UncaughtExceptionHandler fatal = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          if (fatal != null && error instanceof Error) {
            fatal.uncaughtException(thread, error);
          } else {
            LOG.error("thread {} failed", thread.getName(), error);
          }
        });
  }

  public synchronized <T extends AutoCloseable> T own(T part) {
    owned.push(part);
    return part;
  }

  @Override
  public synchronized void close() {
    while (!owned.isEmpty()) {
      try {
        owned.pop().close();
      } catch (Exception e) {
        LOG.warn("a part did not stop cleanly", e);
      }
    }
  }
}
