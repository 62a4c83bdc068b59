package dev.chunkwatch.cli.stack;

import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** Ends background processes of ours. */
final class Processes {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private Processes() {}

  /** Asks the process to end, kills it if it does not, and returns once it has. */
  static void stop(ProcessHandle process) throws IOException, InterruptedException {
    process.destroy();
    if (!awaitEnd(process)) {
      process.destroyForcibly();
      awaitEnd(process);
    }
  }

  /** Where nothing reaps orphans, as in many containers, an ended process stays a zombie. */
  private static boolean awaitEnd(ProcessHandle process) throws IOException, InterruptedException {
    Instant limit = MonotonicClock.after(TIMEOUT);
    while (!ProcessStat.hasEnded(process.pid())) {
      if (MonotonicClock.hasPassed(limit)) {
        return false;
      }
      TimeUnit.MILLISECONDS.sleep(20);
    }
    return true;
  }
}
