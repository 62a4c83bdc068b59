package dev.chunkwatch.cli.stack.cap;

import static java.util.Collections.min;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.kafka.setup.HistoryRetention;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.storage.internals.log.LogManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures the data folder now and then, and has it trimmed when it is too large or too old. */
public final class FolderCap implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FolderCap.class);

  /** Leaves the processors to the stack's start. */
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(3);

  /** Before another try at what could not be dropped, unless the folder grows. */
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(20);

  private static final Duration MAX_RETRY_PAUSE = Duration.ofHours(6);
  private static final long MAX_LOG_BYTES = 1 << 20;

  private final KafkaCluster kafka;
  private final Path folder;
  private final Path stackLog;
  private final BrokerLogs logs;
  private final HistoryLedger ledger;
  private final Budget budget;
  private final Instant startedAt = Instant.now();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread thread = new Thread(this::run, "folder-cap");

  /** The folder's least size since the last trimming. */
  private long trimmedTo;

  private Instant retryAt = MonotonicClock.now();
  private Duration retryPause = RETRY_PAUSE;

  /** Starts, once the topics exist. */
  public FolderCap(KafkaCluster kafka, LogManager broker, Settings settings, Path stackLog)
      throws IOException, ExecutionException, InterruptedException {
    this.kafka = kafka;
    this.stackLog = stackLog;
    folder = kafka.dataFolder().orElseThrow();
    logs = new BrokerLogs(kafka, broker);
    ledger = HistoryLedger.read(folder);
    adopt(settings);
    budget = Budget.of(ledger.maxSize().orElseThrow());
    if (logs.hasHistoryDueInKafka()) {
      // After an upgrade. Kafka first looks 30 s after its start, and would spare nothing.
      logs.configure(budget);
    }
    thread.setDaemon(true);
    thread.start();
  }

  /** Does not interrupt a round, which would close the broker's files under it. */
  @Override
  public void close() {
    closed.countDown();
  }

  /**
   * A folder keeps its limits until others are given, since a command that starts the stack without
   * the user's settings must not delete history. Nor must an upgrade.
   */
  private void adopt(Settings settings) throws IOException {
    List<Optional<Long>> before = List.of(ledger.maxSize(), ledger.retention());
    long maxSize = settings.get(HistoryLedger.MAX_SIZE);
    if (settings.given().containsKey(HistoryLedger.MAX_SIZE.key())) {
      ledger.setMaxSize(maxSize);
    } else if (ledger.maxSize().isEmpty()) {
      ledger.setMaxSize(Math.max(maxSize, 2 * FolderSize.of(folder).total()));
    }
    long retention = settings.get(Topics.HISTORY).toMillis();
    long present = ledger.retention().or(logs::retention).orElse(retention);
    boolean given = settings.given().containsKey(Topics.HISTORY.key());
    ledger.setRetention(given ? retention : present);
    if (given && retention != present) {
      LOG.info(HistoryRetention.describeChange(kafka.topics().events(), present, retention));
    }
    if (!before.equals(List.of(ledger.maxSize(), ledger.retention()))) {
      ledger.write(folder);
    }
  }

  private void run() {
    Duration pause = FIRST_PAUSE;
    try {
      while (!closed.await(pause.toMillis(), TimeUnit.MILLISECONDS)) {
        try {
          pause = check();
        } catch (IOException | ExecutionException | RuntimeException e) {
          if (closed.getCount() > 0) {
            LOG.warn("could not trim the data folder, and will try again: {}", e.toString());
            LOG.debug("the failure in full", e);
          }
          pause = Duration.ofSeconds(10);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns the pause before the next. */
  private Duration check() throws IOException, ExecutionException, InterruptedException {
    logs.configure(budget);
    if (logs.hasHistoryDueInKafka()) {
      // The broker has yet to take the change, and would free more segments than it is told to.
      return FIRST_PAUSE;
    }
    shortenStackLog();
    FolderSize size = FolderSize.of(folder);
    trimmedTo = Math.min(trimmedTo, size.total());
    boolean full = size.total() > budget.high();
    boolean grown = full && size.total() > trimmedTo + budget.step();
    boolean due = MonotonicClock.hasPassed(retryAt);
    if (grown || (due && (full || hasAged()))) {
      if (!trim(full)) {
        trimmedTo = 0;
        return budget.cleanerPause();
      }
      size = FolderSize.of(folder);
      trimmedTo = size.total();
      retryPause = grown ? RETRY_PAUSE : min(List.of(retryPause.multipliedBy(2), MAX_RETRY_PAUSE));
      retryAt = MonotonicClock.after(retryPause);
      report(size, true);
    } else {
      report(size, false);
    }
    return budget.pauseAt(size.total());
  }

  /** Returns false if it is to be tried again soon. */
  private boolean trim(boolean full) throws IOException, ExecutionException, InterruptedException {
    // Nothing was checked while the stack was down. Ageing can wait for that; a full folder cannot.
    Instant checkingSince = full ? Instant.EPOCH : startedAt;
    Trimming trimming = new Trimming(kafka, logs, ledger, budget, checkingSince);
    trimming.release();
    if (hasAged()) {
      trimming.dropBefore(retentionStart());
    }
    return !full || trimming.makeRoom();
  }

  private boolean hasAged() throws IOException {
    return logs.hasHistoryBefore(retentionStart());
  }

  private Instant retentionStart() {
    long millis = ledger.retention().orElseThrow();
    return millis < 0 ? Instant.EPOCH : Instant.now().minusMillis(millis);
  }

  /** Keeps the ledger's sizes true. Only a trimming can show that what is needed does not fit. */
  private void report(FolderSize size, boolean trimmed) throws IOException {
    long before = ledger.neededSize();
    long needed = size.total() <= budget.cap() ? 0 : trimmed ? size.total() : before;
    boolean shrunk = size.state() + budget.step() / 4 < ledger.stateAfterForgetting();
    if (needed != before || shrunk) {
      ledger.setNeededSize(needed);
      ledger.setStateAfterForgetting(Math.min(size.state(), ledger.stateAfterForgetting()));
      ledger.write(folder);
      if (before == 0) {
        ledger.excess().ifPresent(LOG::warn);
      }
    }
  }

  /** Leaves the last lines, in place, since the stack has the file open for appending. */
  private void shortenStackLog() throws IOException {
    long length = stackLog.toFile().length();
    if (length > MAX_LOG_BYTES) {
      byte[] tail;
      try (InputStream in = Files.newInputStream(stackLog)) {
        in.skipNBytes(length - MAX_LOG_BYTES / 2);
        tail = in.readAllBytes();
      }
      Files.write(stackLog, tail);
    }
  }
}
