package dev.chunkwatch.connectors;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Setting;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Appends every change of every alert to a file. */
final class JsonLines implements Connector {
  private static final Setting<Path> FILE = Options.path("file");

  static final Type TYPE = new Type("jsonl", Severity.INFO, List.of(FILE), JsonLines::new);

  private final LineFile file;

  private JsonLines(Options options) {
    file = new LineFile(options.get(FILE));
  }

  @Override
  public void send(Message message) throws Undelivered {
    try {
      file.append(message.changes().stream().map(Change::after).map(AlertJson::format).toList());
    } catch (IOException e) {
      throw Undelivered.outage("cannot append: " + e.getMessage());
    }
  }
}
