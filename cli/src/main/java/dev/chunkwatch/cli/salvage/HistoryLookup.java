package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.jobs.SpoolShipping;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.queries.history.FileHistories;
import dev.chunkwatch.queries.history.FileHistory;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Connects salvage to the files' histories when it first needs one, and prints their notes. */
final class HistoryLookup implements Closeable {
  private static final Duration SHIPPING_TIMEOUT = Duration.ofMinutes(1);

  private final List<Path> files;
  private @Nullable Connection kafka;
  private @Nullable FileHistories histories;

  HistoryLookup(List<Path> files) {
    this.files = files;
  }

  /**
   * Empty if the file has no usable history.
   *
   * @throws Refusal if Kafka cannot be read, since a salvage without history can get far less
   */
  Optional<WriteHistory> of(Path file) throws IOException, InterruptedException {
    // Do not start a stack where nothing was ever watched.
    if (Environment.clusterFile().isEmpty()
        && !Files.exists(new DataFolder(Environment.dataFolder()).clientFile())) {
      return Optional.empty();
    }
    try {
      FileHistories connected = connect();
      boolean shipped =
          SpoolShipping.await(Environment.spool(), MonotonicClock.after(SHIPPING_TIMEOUT));
      FileHistory history = connected.of(file.toRealPath(), shipped);
      history.notes().forEach(HistoryLookup::say);
      return history.writes();
    } catch (Refusal | QueryException e) {
      throw new Refusal(
          "cannot read the history of %s: %s; try again once Kafka answers, or give --no-history, which may recover less"
              .formatted(file, e.getMessage()),
          e);
    }
  }

  @Override
  public void close() throws IOException {
    if (histories != null) {
      histories.close();
    }
    if (kafka != null) {
      kafka.close();
    }
  }

  private FileHistories connect() throws IOException, InterruptedException {
    if (kafka == null) {
      kafka = Connection.open();
    }
    if (histories == null) {
      List<Path> real = files.stream().map(HistoryLookup::realPath).toList();
      histories = new FileHistories(kafka.cluster(), kafka.records(), ProcessStat.hostName(), real);
    }
    return histories;
  }

  private static Path realPath(Path file) {
    try {
      return file.toRealPath();
    } catch (IOException e) {
      // The file's own salvage reports this.
      return file;
    }
  }

  private static void say(String message) {
    Terminal.standardError().line(Terminal.escape("chunkwatch: " + message));
  }
}
