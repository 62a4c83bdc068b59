package dev.chunkwatch.connectors.services;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.api.AlertChange;
import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Setting;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Appends every change of every alert to a file. It is the shortest example of a connector. */
public final class JsonLinesConnector implements Connector {
  private static final Setting<Path> FILE = DestinationSettings.path("file");

  public static final Type TYPE =
      new Type("jsonl", Severity.INFO, List.of(FILE), JsonLinesConnector::new);

  private final LineFile file;

  private JsonLinesConnector(DestinationSettings settings) {
    file = new LineFile(settings.get(FILE));
  }

  @Override
  public boolean isArchive() {
    return true;
  }

  @Override
  public void send(Notification notification) throws DeliveryException {
    try {
      file.append(
          notification.changes().stream().map(AlertChange::after).map(AlertJson::format).toList());
    } catch (IOException e) {
      throw DeliveryException.outage("cannot append: " + e.getMessage());
    }
  }
}
