package dev.chunkwatch.streams.engine;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.dataformat.cbor.CBORGenerator;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Moved;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * How a row is stored: a version byte, then its fields as CBOR. An Avro value inside is kept as the
 * record that would carry it on a topic, and so stays readable just as topics do.
 */
final class StateFormat {
  private static final byte VERSION = 1;
  private static final Set<Class<?>> CARRIED =
      Set.of(Alert.class, Batch.class, Moved.class, Settle.class, Verdict.class, Writer.class);

  private static final ObjectMapper CBOR =
      CBORMapper.builder()
          .visibility(PropertyAccessor.FIELD, Visibility.ANY)
          .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
          .defaultPropertyInclusion(JsonInclude.Value.ALL_NON_NULL)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          // Rows are encoded after their record is done, when text cut inside a character must not
          // fail.
          .enable(CBORGenerator.Feature.LENIENT_UTF_ENCODING)
          .addModule(avroValues())
          .build();

  private StateFormat() {}

  static byte[] encode(Object row) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    bytes.write(VERSION);
    try {
      CBOR.writeValue(bytes, row);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static <T> T decode(byte[] bytes, Class<T> type) {
    return type.cast(decode(bytes, CBOR.constructType(type)));
  }

  static Object decode(byte[] bytes, JavaType type) {
    requireVersion(bytes, VERSION);
    try {
      return CBOR.readValue(bytes, 1, bytes.length - 1, type);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void requireVersion(byte[] bytes, byte version) {
    if (bytes[0] != version) {
      // Not an exception, which would send every record to the dead letters and carry on.
      throw new LinkageError(
          "the monitor's state has version " + bytes[0] + "; upgrade Chunkwatch");
    }
  }

  /** Whether a row can hold Avro values of this class. */
  static boolean carries(Class<?> type) {
    return CARRIED.contains(type);
  }

  private static SimpleModule avroValues() {
    SimpleModule module = new SimpleModule();
    carry(module, Alert.class, AvroCodec.ALERTS::encode, AvroCodec.ALERTS::decode);
    carry(module, Batch.class, StateFormat::envelop, StateFormat::unwrap);
    carry(module, Moved.class, StateFormat::envelop, StateFormat::unwrap);
    carry(module, Settle.class, StateFormat::envelop, StateFormat::unwrap);
    carry(module, Verdict.class, StateFormat::envelop, StateFormat::unwrap);
    carry(
        module,
        Writer.class,
        writer -> envelop(new Batch(writer, -1L, List.of(), 0L, null)),
        bytes -> ((Batch) unwrap(bytes)).getWriter());
    return module;
  }

  private static byte[] envelop(Object body) {
    return AvroCodec.EVENTS.encode(new Envelope(body));
  }

  private static Object unwrap(byte[] bytes) {
    return AvroCodec.EVENTS.decode(bytes).getBody();
  }

  private static <T> void carry(
      SimpleModule module, Class<T> type, Function<T, byte[]> encode, Function<byte[], ?> decode) {
    module.addSerializer(
        type,
        new JsonSerializer<T>() {
          @Override
          public void serialize(T value, JsonGenerator out, SerializerProvider unused)
              throws IOException {
            out.writeBinary(encode.apply(value));
          }
        });
    module.addDeserializer(
        type,
        new JsonDeserializer<T>() {
          @Override
          public T deserialize(JsonParser in, DeserializationContext unused) throws IOException {
            return type.cast(decode.apply(in.getBinaryValue()));
          }
        });
  }
}
