package dev.chunkwatch.kafka;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.time.Duration;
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

/** A client of Confluent's schema registry API. An id never changes, so each is cached. */
public final class SchemaRegistry {
  /** The key of the Kafka client file that turns this on, as it does for Confluent's clients. */
  public static final String URL = "schema.registry.url";

  private static final Logger LOG = LoggerFactory.getLogger(SchemaRegistry.class);

  private static final RetryPolicy RETRY =
      new RetryPolicy(Duration.ofSeconds(1), Duration.ofSeconds(5));

  private final RegistryHttp http;
  private final Map<String, Integer> ids = new ConcurrentHashMap<>();
  private final Map<Integer, Schema> schemas = new ConcurrentHashMap<>();
  private final Set<String> pendingSubjects = ConcurrentHashMap.newKeySet();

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

  /**
   * Empty if the registry does not answer. It is then asked in the background, so no writer waits.
   */
  OptionalInt idIfAvailable(String subject, Schema schema) {
    if (ids.containsKey(subject) || pendingSubjects.isEmpty()) {
      try {
        return OptionalInt.of(id(subject, schema));
      } catch (Unavailable e) {
        LOG.warn("writing single-object Avro for now: {}", e.getMessage());
      }
    }
    if (pendingSubjects.add(subject)) {
      askLater(subject, schema, 1);
    }
    return OptionalInt.empty();
  }

  private void askLater(String subject, Schema schema, int failures) {
    CompletableFuture.delayedExecutor(RETRY.delay(failures).toMillis(), TimeUnit.MILLISECONDS)
        .execute(
            () -> {
              try {
                LOG.info("the registry has given {} the id {}", subject, id(subject, schema));
                pendingSubjects.remove(subject);
              } catch (Unavailable e) {
                askLater(subject, schema, failures + 1);
              }
            });
  }

  /** Looks the schema up before registering it, since most accounts may only read. */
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
