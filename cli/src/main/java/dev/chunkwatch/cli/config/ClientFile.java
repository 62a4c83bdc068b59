package dev.chunkwatch.cli.config;

import dev.chunkwatch.cli.terminal.Refusal;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;

/** Reads a Kafka client properties file. */
public final class ClientFile {
  private ClientFile() {}

  public static Map<String, String> read(Path file) throws IOException {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(TextFile.read(file, "Kafka client")));
    } catch (IllegalArgumentException e) {
      throw new Refusal(
          file + " has a \\u that starts no Unicode escape; write each backslash twice", e);
    }
    if (properties.getProperty("bootstrap.servers", "").isBlank()) {
      throw new Refusal(file + " names no bootstrap.servers");
    }
    Map<String, String> client = new HashMap<>();
    properties
        .stringPropertyNames()
        .forEach(key -> client.put(key, properties.getProperty(key).strip()));
    return client;
  }
}
