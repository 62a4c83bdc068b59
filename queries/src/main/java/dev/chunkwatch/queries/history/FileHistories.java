package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.KafkaException;

/** Finds the histories of some files. It follows their states, which say where each history is. */
public final class FileHistories implements AutoCloseable {
  private final KafkaCluster kafka;
  private final String host;
  private final LatestRecords<FileState> states;

  /**
   * Looks the files' states up, all at once because without an index that scans a topic.
   *
   * @param host the name of the host that sees the files at these paths
   * @param files their real paths
   */
  public FileHistories(KafkaCluster kafka, RecordSource source, String host, List<Path> files) {
    this.kafka = kafka;
    this.host = host;
    List<String> keys = files.stream().flatMap(file -> keysOf(host, file).stream()).toList();
    states =
        new LatestRecords<>(
            source,
            RecordQuery.of(RecordType.FILES, keys),
            state -> FileState.newBuilder(state).setVerdict(null).build());
  }

  /**
   * Reads the history of one of the files.
   *
   * @param shipped whether this host's journals are all in the log; if not, it is incomplete
   * @throws QueryException if Kafka cannot be read
   */
  public FileHistory of(Path file, boolean shipped) throws IOException {
    try (KafkaPartitions log = new KafkaPartitions(kafka)) {
      // The states are read after the monitors' offsets, so they cover all before those offsets.
      states.catchUp();
      GenerationReader reader = new GenerationReader(log);
      FileGeneration latest =
          keysOf(host, file).stream()
              .map(key -> reader.read(key, states.byKey().get(key)))
              .max(Comparator.comparing(FileGeneration::changedAt))
              .orElseThrow();
      return FileHistory.of(file, latest, shipped);
    } catch (KafkaException e) {
      throw new QueryException(kafka.describeFailure(e), e);
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  @Override
  public void close() {
    states.close();
  }

  /** Capture may have taken the file system for a local or for a shared one. */
  private static List<String> keysOf(String host, Path file) {
    return List.of(
        Key.target(host, file.toString()).toString(), Key.target(null, file.toString()).toString());
  }
}
