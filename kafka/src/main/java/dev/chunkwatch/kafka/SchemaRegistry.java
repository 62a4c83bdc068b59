package dev.chunkwatch.kafka;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.SerializationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Schemas and their ids, by Confluent's REST API. An id never changes, so each is asked once. */
public final class SchemaRegistry {
  /** The key of the Kafka client file that turns this on, as it does for Confluent's clients. */
  public static final String URL = "schema.registry.url";

  private static final Logger LOG = LoggerFactory.getLogger(SchemaRegistry.class);

  private static final int RETRY_SECONDS = 5;

  private final RegistryHttp http;
  private final Map<String, Integer> ids = new ConcurrentHashMap<>();
  private final Map<Integer, Schema> schemas = new ConcurrentHashMap<>();
  private final Set<String> awaited = ConcurrentHashMap.newKeySet();

  /** The registry gave no usable answer, and may give one later. */
  public static final class Unavailable extends KafkaException {
    private static final long serialVersionUID = 1;

    Unavailable(String message) {
      super(message);
    }
  }

  SchemaRegistry(Map<String, String> client) {
    http = new RegistryHttp(client);
  }

  /** Once the registry has failed to answer, it is asked in the background and holds up nobody. */
  OptionalInt idIfAtHand(String subject, Schema schema) {
    if (ids.containsKey(subject) || awaited.isEmpty()) {
      try {
        return OptionalInt.of(id(subject, schema));
      } catch (Unavailable e) {
        LOG.warn("writing single-object Avro for now: {}", e.getMessage());
      }
    }
    if (awaited.add(subject)) {
      askLater(subject, schema);
    }
    return OptionalInt.empty();
  }

  private void askLater(String subject, Schema schema) {
    CompletableFuture.delayedExecutor(RETRY_SECONDS, TimeUnit.SECONDS)
        .execute(
            () -> {
              try {
                LOG.info("the registry has given {} the id {}", subject, id(subject, schema));
                awaited.remove(subject);
              } catch (Unavailable e) {
                askLater(subject, schema);
              }
            });
  }

  /** Looks before it registers, since most accounts may only read. */
  int id(String subject, Schema schema) {
    Integer known = ids.get(subject);
    if (known != null) {
      return known;
    }
    JsonNode question = JsonNodeFactory.instance.objectNode().put("schema", schema.toString());
    JsonNode answer =
        http.call("/subjects/" + subject, question)
            .or(() -> http.call("/subjects/" + subject + "/versions", question))
            .filter(found -> found.path("id").isInt())
            .orElseThrow(() -> new Unavailable(http + " gave no id for " + subject));
    int id = answer.get("id").asInt();
    schemas.put(id, schema);
    ids.put(subject, id);
    return id;
  }

  Schema schema(int id) {
    Schema schema = schemas.get(id);
    if (schema == null) {
      schema = fetch(id);
      schemas.put(id, schema);
    }
    return schema;
  }

  private Schema fetch(int id) {
    JsonNode answer =
        http.call("/schemas/ids/" + id, null)
            .orElseThrow(() -> new SerializationException(http + " has no schema " + id));
    if (!answer.path("schema").isTextual()) {
      throw new Unavailable(http + " gave no text for schema " + id);
    }
    try {
      return new Schema.Parser().parse(answer.get("schema").asText());
    } catch (AvroRuntimeException | NullPointerException e) {
      throw new SerializationException("schema " + id + " of " + http + " is not Avro", e);
    }
  }
}
