package dev.chunkwatch.cli.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.process.FailureReporter;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Starts and stops a data folder's stack from outside it. */
public final class StackControl {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(30);

  private final DataFolder data;

  public StackControl(DataFolder data) {
    this.data = data;
  }

  /** Returns once a stack is ready, and keeps it from going idle until the result is closed. */
  public Closeable use() throws IOException, InterruptedException {
    FileChannel users = data.lockFile("users");
    try {
      users.lock(0, Long.MAX_VALUE, true);
      ensureLive();
      return users;
    } catch (IOException | InterruptedException | RuntimeException e) {
      // A process can hold the lock only once, and may try again.
      users.close();
      throw e;
    }
  }

  public boolean isLive() throws IOException {
    return data.live().isPresent();
  }

  /** Returns once a stack is ready, having started one in the background if need be. */
  public void ensureLive() throws IOException, InterruptedException {
    if (data.live().isPresent()) {
      return;
    }
    try (FileChannel start = data.lockFile("start")) {
      start.lock();
      if (data.live().isEmpty()) {
        startInBackground();
      }
    }
  }

  /** Stops the stack if it is in the background, and returns what was live. Hold start.lock. */
  Optional<DataFolder.LiveStack> stopBackground() throws IOException, InterruptedException {
    Optional<DataFolder.LiveStack> live = data.live();
    if (live.isPresent() && live.get().background()) {
      Processes.stop(live.get().process());
    }
    return live;
  }

  /**
   * Locks the folder against other stacks until the result is closed. It waits, because the
   * previous stack may still be stopping, or one whose starter died may still be starting.
   */
  Closeable claim() throws IOException, InterruptedException {
    FileChannel only = data.lockFile("stack");
    Instant limit = MonotonicClock.after(STOP_TIMEOUT);
    while (only.tryLock() == null) {
      if (data.live().isPresent() || MonotonicClock.hasPassed(limit)) {
        only.close();
        throw new Refusal(data.path() + " is in use by another stack, perhaps on another host");
      }
      TimeUnit.MILLISECONDS.sleep(100);
    }
    return only;
  }

  private void startInBackground() throws IOException, InterruptedException {
    StackRequirements.check(data);
    Process stack = Environment.startDetached(data.log(), "up", "--background");
    Instant limit = MonotonicClock.after(START_TIMEOUT);
    while (data.live().isEmpty()) {
      if (stack.waitFor(50, TimeUnit.MILLISECONDS) && data.live().isEmpty()) {
        // A full folder has no room for the log either.
        String why = FailureReporter.fullDataFolder(data.path()).orElse(lastLogLine());
        throw new Refusal("the embedded stack did not start: " + why);
      }
      if (MonotonicClock.hasPassed(limit)) {
        throw new Refusal("the embedded stack is still not ready; see " + data.log());
      }
    }
  }

  private String lastLogLine() throws IOException {
    String log = new String(Files.readAllBytes(data.log()), UTF_8).strip();
    return log.substring(log.lastIndexOf('\n') + 1).replaceFirst("^chunkwatch: ", "");
  }
}
