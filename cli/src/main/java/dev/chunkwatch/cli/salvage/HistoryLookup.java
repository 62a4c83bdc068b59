package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.jobs.SpoolShipping;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.history.CapturedHistory;
import dev.chunkwatch.queries.history.FileGeneration;
import dev.chunkwatch.queries.history.HistoryMatchCheck;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Finds in the log what a watched job did to a file. */
final class HistoryLookup {
  private static final Duration SHIPPING_LIMIT = Duration.ofMinutes(1);

  /** A file system's clock is coarse, and may be another host's. */
  private static final Duration CLOCK_SLACK = Duration.ofSeconds(2);

  private HistoryLookup() {}

  /**
   * Empty if the file was never watched. Also empty, with a word on standard error, if the log
   * cannot be read or is about other bytes: salvage has other means.
   */
  static Optional<WriteHistory> of(Path file) throws IOException, InterruptedException {
    if (Environment.clusterFile().isEmpty()
        && !Files.exists(new DataFolder(Environment.dataFolder()).clientFile())) {
      return Optional.empty();
    }
    try (Connection kafka = Connection.open()) {
      boolean shipped =
          SpoolShipping.await(Environment.spool(), MonotonicClock.after(SHIPPING_LIMIT));
      return of(file, kafka.cluster(), shipped);
    } catch (Refusal e) {
      say(file + " is salvaged without its history: " + e.getMessage());
      return Optional.empty();
    }
  }

  private static Optional<WriteHistory> of(Path file, KafkaCluster kafka, boolean shipped)
      throws IOException {
    String path = file.toRealPath().toString();
    FileGeneration local = FileGeneration.present(kafka, Key.target(ProcessStat.hostName(), path));
    FileGeneration shared = FileGeneration.present(kafka, Key.target(null, path));
    FileGeneration generation = shared.changedAt().isAfter(local.changedAt()) ? shared : local;
    if (generation.isEmpty()) {
      return Optional.empty();
    }
    Instant modified = Files.getLastModifiedTime(file).toInstant();
    CapturedHistory history = new CapturedHistory(generation, shipped && generation.complete());
    if ((generation.closed() && modified.isAfter(generation.changedAt().plus(CLOCK_SLACK)))
        || !HistoryMatchCheck.matches(history, file)) {
      say(file + " has changed since a watched job wrote it, so its history is not used");
      return Optional.empty();
    }
    for (String dataset : history.undescribedDatasets()) {
      say(
          "the history of %s lacks %s, whose type, filters or fill value capture could not record"
              .formatted(file, dataset));
    }
    return Optional.of(history);
  }

  private static void say(String message) {
    Terminal.standardError().line(Terminal.escape("chunkwatch: " + message));
  }
}
