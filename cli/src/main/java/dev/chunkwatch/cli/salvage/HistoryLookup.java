package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.jobs.SpoolShipping;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.EventLog;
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
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Connects salvage to the targets' histories and known damage when it first needs them. */
final class HistoryLookup implements Closeable {
  private static final Duration SHIPPING_TIMEOUT = Duration.ofMinutes(1);

  private final List<Path> files;
  private final @Nullable Path former;
  private @Nullable Connection kafka;
  private @Nullable EventLog log;
  private @Nullable FileHistories histories;
  private @Nullable DamageLookup damage;

  /** {@code former} is the path under which a job wrote the only file, if the user gave one. */
  HistoryLookup(List<Path> files, @Nullable Path former) {
    this.former = former == null ? null : realPath(former.toAbsolutePath());
    this.files = files;
  }

  /**
   * Empty if the file has no usable history.
   *
   * @throws Refusal if Kafka cannot be read, since a salvage without history can get far less
   */
  Optional<WriteHistory> of(Path file) throws IOException, InterruptedException {
    if (wasNothingWatched()) {
      return Optional.empty();
    }
    try {
      FileHistories connected = connect();
      boolean shipped =
          SpoolShipping.await(Environment.spool(), MonotonicClock.after(SHIPPING_TIMEOUT));
      Path real = file.toRealPath();
      FileHistory history = connected.of(real, Objects.requireNonNullElse(former, real), shipped);
      history.notes().forEach(HistoryLookup::say);
      return history.writes();
    } catch (Refusal | QueryException e) {
      throw unreadable(file, e);
    } catch (KafkaException e) {
      throw unreadable(file, Connection.unreachable(Objects.requireNonNull(kafka).cluster(), e));
    }
  }

  /**
   * What checks have found wrong in a file or store, which is known for longer than its history.
   *
   * @throws Refusal if Kafka cannot be read
   */
  KnownDamage damageIn(Path target) throws IOException, InterruptedException {
    if (wasNothingWatched()) {
      return KnownDamage.NONE;
    }
    try {
      if (damage == null) {
        damage = new DamageLookup(connection().records(), ProcessStat.hostName(), realPaths());
      }
      Path real = target.toRealPath();
      KnownDamage own = damage.of(real, real);
      return own.isEmpty() && former != null ? damage.of(real, former) : own;
    } catch (Refusal | QueryException e) {
      throw unreadable(target, e);
    } catch (KafkaException e) {
      throw unreadable(target, Connection.unreachable(Objects.requireNonNull(kafka).cluster(), e));
    }
  }

  /** No stack is started in that case. */
  private boolean wasNothingWatched() throws IOException {
    return former == null
        && Environment.isEmbedded()
        && !Files.exists(new DataFolder(Environment.dataFolder()).clientFile());
  }

  private static Refusal unreadable(Path file, Exception why) {
    return new Refusal(
        "cannot read the history of %s: %s; try again once Kafka answers, or give --no-history, which may recover less"
            .formatted(file, why.getMessage()),
        why);
  }

  @Override
  public void close() throws IOException {
    if (histories != null) {
      histories.close();
    }
    if (log != null) {
      log.close();
    }
    if (kafka != null) {
      kafka.close();
    }
  }

  private Connection connection() throws IOException, InterruptedException {
    if (kafka == null) {
      kafka = Connection.open();
    }
    return kafka;
  }

  private List<Path> realPaths() {
    return Stream.concat(files.stream().map(HistoryLookup::realPath), Stream.ofNullable(former))
        .toList();
  }

  private FileHistories connect() throws IOException, InterruptedException {
    if (log == null) {
      log = connection().eventLog();
    }
    if (histories == null) {
      histories =
          new FileHistories(log, connection().records(), ProcessStat.hostName(), realPaths());
    }
    return histories;
  }

  private static Path realPath(Path file) {
    try {
      return file.toRealPath();
    } catch (IOException e) {
      // A former path is gone, but the folders above it may still be links.
      Path folder = file.getParent();
      return folder == null ? file : realPath(folder).resolve(file.getFileName()).normalize();
    }
  }

  private static void say(String message) {
    Terminal.standardError().line(Terminal.escape("chunkwatch: " + message));
  }
}
