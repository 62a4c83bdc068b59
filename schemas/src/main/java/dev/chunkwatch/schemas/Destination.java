package dev.chunkwatch.schemas;

import java.util.Map;
import java.util.Properties;

/**
 * A Kafka and our topics in it.
 *
 * @param client what a Kafka client file holds, secrets included
 */
public record Destination(Map<String, String> client, Topics topics) {
  public Destination {
    client = Map.copyOf(client);
  }

  /** The client's properties, with some on top that a role cannot do without. */
  public Properties clientWith(Map<String, ?> required) {
    Properties properties = new Properties();
    properties.putAll(client);
    properties.putAll(required);
    return properties;
  }

  /** The brokers' addresses, and no secret. */
  @Override
  public String toString() {
    return String.valueOf(client.get("bootstrap.servers"));
  }
}
