package dev.chunkwatch.console;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.schemas.AlertJson;
import io.javalin.http.BadRequestResponse;
import java.io.IOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecordBase;

/** The API's spelling: names in snake case, words in lower case, and times in ISO 8601. */
final class ApiJson {
  private static final SnakeCaseStrategy NAMES =
      PropertyNamingStrategies.SnakeCaseStrategy.INSTANCE;

  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(NAMES)
          .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
          .addModule(
              new SimpleModule()
                  .addSerializer(Instant.class, as(Instant::toString))
                  .addSerializer(Alert.class, as(AlertJson::tree))
                  .addSerializer(SpecificRecordBase.class, as(ApiJson::fields)))
          .build();

  private ApiJson() {}

  static String write(Object value) {
    try {
      return MAPPER.writeValueAsString(value) + "\n";
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  static JsonNode read(String body) {
    try {
      return MAPPER.readTree(body);
    } catch (JsonProcessingException e) {
      throw new BadRequestResponse("the body is not JSON");
    }
  }

  private static Map<String, Object> fields(SpecificRecordBase record) {
    Map<String, Object> fields = new LinkedHashMap<>();
    for (Schema.Field field : record.getSchema().getFields()) {
      fields.put(NAMES.translate(field.name()), record.get(field.pos()));
    }
    return fields;
  }

  private static <T> JsonSerializer<T> as(Function<T, Object> plain) {
    return new JsonSerializer<>() {
      @Override
      public void serialize(T value, JsonGenerator out, SerializerProvider others)
          throws IOException {
        others.defaultSerializeValue(plain.apply(value), out);
      }
    };
  }
}
