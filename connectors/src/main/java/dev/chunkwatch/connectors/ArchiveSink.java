package dev.chunkwatch.connectors;

import dev.chunkwatch.connectors.services.LineFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * A Kafka Connect sink that appends each value as a line, on disk before its offset is committed.
 * This jar alone is the plug-in, so this class must not use other Chunkwatch modules.
 */
public final class ArchiveSink extends SinkConnector {
  private static final String FILE = "file";
  private static final String VERSION = "1";

  private Map<String, String> settings = Map.of();

  @Override
  public String version() {
    return VERSION;
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef()
        .define(FILE, ConfigDef.Type.STRING, ConfigDef.Importance.HIGH, "The file to append to");
  }

  @Override
  public void start(Map<String, String> given) {
    settings = Map.copyOf(given);
  }

  @Override
  public Class<? extends Task> taskClass() {
    return Appender.class;
  }

  /** One file has one writer, however many tasks are allowed. */
  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(settings);
  }

  @Override
  public void stop() {}

  /** The sink's one task. */
  public static final class Appender extends SinkTask {
    private static final long RETRY_MILLIS = 5_000;

    private LineFile file = new LineFile(Path.of(""));

    @Override
    public String version() {
      return VERSION;
    }

    @Override
    public void start(Map<String, String> given) {
      file = new LineFile(Path.of(given.getOrDefault(FILE, "")));
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      List<String> lines =
          records.stream()
              .map(SinkRecord::value)
              .filter(Objects::nonNull)
              .map(Object::toString)
              .toList();
      try {
        if (!lines.isEmpty()) {
          file.append(lines);
        }
      } catch (IOException e) {
        context.timeout(RETRY_MILLIS);
        throw new RetriableException(e);
      }
    }

    @Override
    public void stop() {}
  }
}
